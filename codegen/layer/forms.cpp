#include "codegen/layer/forms.h"

#include "codegen/layer/epilogue.h"
#include "codegen/layer/integer_weights.h"
#include "compiler/ops/blocks.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/interpolate.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/scaled_norm.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

bool takes(const Layer& layer, const OpDef& def, DType dtype) {
  return layer.is(def) && layer.input()->dtype() == dtype;
}

bool takesQuantized(const Layer& layer, const OpDef& def) {
  return layer.is(def) && isQuantizedType(layer.input()->dtype());
}

bool isImageWindow(const Layer& layer) {
  return layer.anchor->get(attr::channelsLast) && layer.output()->rank() <= 4;
}

bool epilogueFits(const Layer& layer, const Value* bias = nullptr) {
  return Epilogue(layer, bias).fits(layer.output()->rank() - 1);
}

// Its kernel must be able to go row by row.
bool takesPrologue(Layer layer, const Target& target) {
  layer.prologue = nullptr;
  return !isHandedOff(layer, target.accelerator) &&
         (isFloatConv(layer) || isIntegerProduct(layer)) && layer.input(1)->constant() &&
         layer.output()->dim(0) == 1;
}

}  // namespace

const Value* separateBiasOf(const Layer& layer) {
  const Value* bias = layer.input(2);
  const bool packs = layer.input(1)->constant() && !(layer.is(ops::MatMul) && isBatched(layer));
  return packs && bias && bias->constant() ? nullptr : bias;
}

bool isBatched(const Layer& matmul) { return product(matmul.input(1)->shape().dropBack(2)) > 1; }

std::optional<AxisSplit> splitOf(const Layer& reduction) {
  const auto [shape, axes] = Grouping::of(*reduction.anchor);
  return splitAround(shape.most(), axes);
}

int64_t firstColumnOf(const Layer& norm) {
  const AxisSplit split = splitOf(norm).value();
  const int64_t columns = split.inner == 1 ? split.size : split.inner;
  int64_t axis = 0;
  while (product(norm.output()->shape().dropFront(axis)) > columns) ++axis;
  return axis;
}

bool isFloatConv(const Layer& layer) {
  return takes(layer, ops::Conv, DType::F32) && isImageWindow(layer) &&
         epilogueFits(layer, separateBiasOf(layer));
}

bool isFloatPool(const Layer& layer) {
  return takes(layer, ops::Pool, DType::F32) && isImageWindow(layer) && epilogueFits(layer);
}

bool isFloatMatMul(const Layer& layer) {
  return takes(layer, ops::MatMul, DType::F32) && epilogueFits(layer, separateBiasOf(layer));
}

bool isBlockMatMul(const Layer& layer) { return layer.is(ops::BlockMatMul) && epilogueFits(layer); }

bool isFloatNorm(const Layer& layer) {
  return takes(layer, ops::Norm, DType::F32) && splitOf(layer) &&
         Epilogue(layer).fits(firstColumnOf(layer));
}

bool isFloatGroupNorm(const Layer& layer) {
  return layer.is(ops::GroupNorm) && canAnchor(*layer.anchor) && epilogueFits(layer);
}

bool isFloatTransform(const Layer& layer) {
  return takes(layer, ops::Dft, DType::F32) ||
         (takes(layer, ops::Stft, DType::F32) && Epilogue(layer).fits(2));
}

bool isElementwise(const Layer& layer) {
  return !layer.anchor &&
         llvm::all_of(layer.epilogue, [](const Op* op) { return hasScalarForm(*op); });
}

bool isPlainMatMul(const Layer& layer) {
  if (!layer.op->is(ops::MatMul) || layer.input(2)) return false;
  const Value *left = layer.input(0), *right = layer.input(1);
  const DType dtype = layer.output()->dtype();
  return dtype != DType::F32 && isNative(dtype) && left->dtype() == dtype &&
         right->dtype() == dtype &&
         (!isBatched(layer) || right->shape().dropBack(2) == left->shape().dropBack(2));
}

bool isIntegerProduct(const Layer& layer) {
  const bool isMatrix = takesQuantized(layer, ops::MatMul) && layer.input(1)->rank() == 2;
  if (!isMatrix && !(takesQuantized(layer, ops::Conv) && isImageWindow(layer))) return false;
  const Value* bias = layer.input(2);
  return layer.anchor->result()->dtype() == DType::I32 && layer.input(1)->constant() &&
         (!bias || bias->constant()) && IntegerWeights::of(layer).spanBytes();
}

bool isIntegerPool(const Layer& layer) {
  return takesQuantized(layer, ops::Pool) && isImageWindow(layer);
}

bool isPlainQuantize(const Layer& layer) {
  return layer.is(ops::Quantize) && isQuantizedType(layer.output()->dtype()) &&
         layer.input(1)->elements() == 1 && layer.input(2)->elements() == 1;
}

std::optional<IntegerPair> integerPairOf(const Layer& layer) {
  if (!layer.is(ops::ScaledAdd) && !layer.is(ops::ScaledMul)) return std::nullopt;
  const Value* whole = layer.output();
  const bool swapped = layer.input(0)->shape() != whole->shape();
  IntegerPair pair{layer.input(swapped), layer.input(!swapped), swapped, 1};
  if (pair.first->shape() != whole->shape() || channelsOf(pair.second) != channelsOf(whole))
    return std::nullopt;
  for (int64_t axis = 0; axis + 1 < whole->rank(); ++axis) {
    const int64_t size = pair.second->rank() == 0 ? 1 : int64_t{pair.second->dim(axis)};
    if (size > 1 && pair.repeats > 1) return std::nullopt;
    pair.repeats *= whole->dim(axis) / size;
  }
  return pair;
}

std::string whyNotHandedOff(const Layer& layer, const Accelerator& accelerator) {
  if (!layer.anchor) return "it takes no elementwise ops";
  if (!layer.anchor->regions().empty()) return "it takes nothing inside control flow";
  const Verdict verdict = offerTo(accelerator, *layer.anchor);
  if (!verdict.layer) return verdict.refusal;
  if (layer.is(ops::Conv) && !layer.anchor->get(attr::channelsLast)) {
    return "its channels are not last";
  }
  for (const Op* op : layer.epilogue) {
    if (!isOutputStage(*layer.anchor, *op)) return str("it has ", op->name(), " fused into it");
  }
  return layer.output()->dtype() == verdict.layer->dtype ? "" : "its sums are not requantized";
}

bool isHandedOff(const Layer& layer, const Accelerator& accelerator) {
  return !accelerator.name.empty() && whyNotHandedOff(layer, accelerator).empty();
}

bool hasKernelForm(const Layer& layer, const Target& target) {
  if (layer.prologue) return takesPrologue(layer, target);
  static constexpr bool (*kForms[])(const Layer&) = {
      isFloatConv,      isFloatPool,      isFloatMatMul,   isFloatNorm,
      isFloatGroupNorm, isFloatTransform, isElementwise,   isPlainMatMul,
      isIntegerProduct, isIntegerPool,    isPlainQuantize, isBlockMatMul};
  return isHandedOff(layer, target.accelerator) || integerPairOf(layer) ||
         layer.op->isOneOf({&ops::Lookup, &ops::Interpolate, &ops::ScaledSoftmax,
                            &ops::ScaledResize, &ops::ScaledNorm, &ops::ScaledMatMul}) ||
         llvm::any_of(kForms, [&](auto isForm) { return isForm(layer); });
}

}  // namespace ingot
