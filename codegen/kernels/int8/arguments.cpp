#include "codegen/kernels/int8/arguments.h"

#include "codegen/kernels/int8/linear_sum.h"
#include "codegen/layer/integer_weights.h"
#include "codegen/layer/strides.h"
#include "codegen/text/names.h"
#include "compiler/ops/window.h"

namespace ingot::int8 {

namespace {

bool mayBeSteep(const Op& op) {
  if (op.is(ops::Pool))
    return multiplierOfPool(op, op.has(attr::pads) ? 1 : int64_t{product(op.get(attr::window))})
        .isSteep();
  return op.has(attr::multiplier) ? multiplierIn(op.attrs()).isSteep() : op.get(attr::steep);
}

Emitter::Object sumInSteps(Emitter& e, const Op& op, bool swapped) {
  const Ints zeros = op.get(attr::inputZeros), by = op.get(attr::multipliers),
             shifts = op.get(attr::shifts);
  const Rescale r = Rescale::of(op);
  // Stored scales may change to some that have no such form.
  if (const auto sum = e.storesScales() ? std::nullopt : linearSumOf(op)) {
    return e.scaleObject("ScaledSum", {sum->by[swapped], sum->by[!swapped], sum->offset, sum->shift,
                                       r.low, r.high, -1});
  }
  e.include("int8/shifted_arithmetic.h");
  return e.scaleObject(
      sumBitsOf(op.operand(0)->dtype(), op.operand(1)->dtype()) == 20 ? "ShiftedSum" : "WideSum",
      {r.low, r.high, zeros[swapped], by[swapped], shifts[swapped], zeros[!swapped], by[!swapped],
       shifts[!swapped], r.zero, by[2], shifts[2]});
}

}  // namespace

Emitter::Object rescaleOf(Emitter& e, const Op& op) {
  const Rescale r = Rescale::of(op);
  if (r.rounding == Rounding::Plain) {
    e.include("int8/arithmetic.h");
    return e.scaleObject("Rescale", {r.shift, r.zero, r.low, r.high});
  }
  e.include("int8/shifted_arithmetic.h");
  const StringRef twice = r.rounding == Rounding::Twice ? "true" : "false";
  if (e.storesScales() || e.sharesKernel) {
    const std::string type = instance("StoredShiftedRescale", twice);
    const Tensor numbers = Tensor::fromInts({DType::I32, {3}}, {r.zero, r.low, r.high});
    return {type, str(type, "(", e.scaleTable("Rescale", numbers), ")")};
  }
  const std::string type =
      instance("ShiftedRescale", twice, mayBeSteep(op) ? "true" : "false", r.zero, r.low, r.high);
  return {type, type + "{}"};
}

std::string multiplierOf(Emitter& e, const Op& op, Multiplier by, StringRef role) {
  const std::string value = e.scaleNumber(role, by.value);
  return op.has(attr::rounding)
             ? str("ShiftedMultiplier{", value, ", ", e.scaleNumber("shift", by.shift), "}")
             : value;
}

Emitter::Object pairOf(Emitter& e, const Op& op, bool swapped) {
  if (op.is(ops::ScaledMul)) {
    const Ints& zeros = op.get(attr::inputZeros);
    const Emitter::Object rescale = rescaleOf(e, op);
    const std::string type = instance(
        "ScaledProduct", rescale.type + (op.has(attr::rounding) ? ", ShiftedMultiplier" : ""));
    const std::string arguments[] = {rescale.value, e.scaleNumber("first-zero", zeros[swapped]),
                                     e.scaleNumber("second-zero", zeros[!swapped]),
                                     multiplierOf(e, op, multiplierIn(op.attrs()))};
    return {type, str(type, "(", join(arguments), ")")};
  }
  if (op.has(attr::rounding)) return sumInSteps(e, op, swapped);
  const Ints& by = op.get(attr::multipliers);
  const Rescale r = Rescale::of(op);
  const int64_t parity = op.has(attr::evenFrom) ? op.get(attr::evenFrom) & 1 : -1;
  return e.scaleObject("ScaledSum", {by[swapped], by[!swapped], op.get(attr::offset), r.shift,
                                     r.low, r.high, parity});
}

const Value* residualOf(const Layer& layer) {
  if (layer.epilogue.size() < 2 || biasAddIn(layer)) return nullptr;
  const Op& add = *layer.epilogue[1];
  return layer.outer(add.operand(add.operand(1) == layer.epilogue.front()->result() ? 0 : 1));
}

// A product's epilogue is its requantize, and then perhaps the add of a bias or a residual. Other
// anchors rescale by their own attributes.
std::string outputOf(Emitter& e, const Layer& layer) {
  const Value* output = layer.output();
  const Op* rescaler = layer.epilogue.empty() ? layer.anchor : layer.epilogue.front();
  Emitter::Object rescale = output->dtype() == DType::I32
                                ? Emitter::Object{"KeepSums", "KeepSums{}"}
                                : rescaleOf(e, *rescaler);
  if (const Op* add = biasAddIn(layer)) {
    const Rescale r = Rescale::of(*add);
    rescale.type = instance("ThenAdding", rescale.type, add->get(attr::multipliers)[0], r.shift,
                            r.low, r.high);
    rescale.value = rescale.type + "{}";
  }
  std::vector<std::string> types{cTypeOf(output->dtype()), pixelsOf(e, output), rescale.type};
  std::vector<std::string> arguments{e.pointer(output), rescale.value};
  if (const Value* residual = residualOf(layer)) {
    const Op& add = *layer.epilogue[1];
    const bool residualIsFirst = add.operand(1) == rescaler->result();
    const Emitter::Object sum = pairOf(e, add, residualIsFirst);
    types.insert(types.end(), {pixelsOf(e, residual), sum.type});
    arguments.insert(arguments.end(), {e.pointer(residual), sum.value});
  }
  return str(instance("IntegerOutput", join(types)), "(\n        ", join(arguments), ")");
}

std::string inputZeroOf(Emitter& e, const Layer& layer) {
  const Op& anchor = *layer.anchor;
  return e.scaleNumber("input-zero",
                       anchor.get(anchor.is(ops::Conv) ? attr::padValue : attr::inputZero),
                       layer.input()->dtype());
}

SmallVector<const Value*> ofResultType(const Layer& layer, ArrayRef<const Value*> operands) {
  return llvm::to_vector(llvm::make_filter_range(
      operands, [&](const Value* x) { return x->dtype() == layer.output()->dtype(); }));
}

bool hasEvenPixels(const Value* value, ArrayRef<int64_t> strides) {
  return value->rank() == 0 || pixelStride(value->shape(), strides) >= value->dim(-1);
}

std::string pixelsOf(const Emitter& e, const Value* value) {
  return value->rank() == 0 || e.sharesKernel ? instance("Image", 1, 1) : e.image(value, 1);
}

Members windowMembers(const Emitter& e, const Layer& layer, const Geometry& geometry) {
  return geometry.members(e.image(layer.input(), geometry.x.in))
      .constant("kOutChannels", layer.output()->dim(-1));
}

}  // namespace ingot::int8
