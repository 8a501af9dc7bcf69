#include <cmath>

#include "compiler/ir/element.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

using Numbers = std::vector<double>;

// A conv or matmul whose weights are plain, and its own: changing shared ones would copy them.
class WeightedOp {
 public:
  static std::optional<WeightedOp> of(const Op* op) {
    if (!outputChannelAxis(op) || op->operands().size() != 2) return std::nullopt;
    const Value* weights = op->operand(1);
    const bool precise = weights->dtype() == DType::F32 || weights->dtype() == DType::F64;
    if (!dataOf(weights) || !weights->soleUser() || !precise || weights->elements() == 0 ||
        (op->is(ops::MatMul) && weights->rank() != 2)) {
      return std::nullopt;
    }
    return WeightedOp(*op);
  }

  // Of its input and of its result.
  int64_t channelAxis() const { return *outputChannelAxis(op_); }

  // Calls visit(weight, input channel, output channel) for each weight, in order.
  template <class Visit>
  void forEachWeight(const Visit& visit) const {
    const Tensor& data = *dataOf(op_->operand(1));
    const int64_t rows = data.shape()[0], columns = data.shape()[1];
    const int64_t taps = data.elements() / (rows * columns);
    const int64_t rowsPerGroup = rows / op_->get(attr::groups);
    const bool isConv = op_->is(ops::Conv);
    const float* floats = data.dtype() == DType::F32 ? data.as<float>().data() : nullptr;
    for (int64_t row = 0, at = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        const int64_t in = isConv ? row / rowsPerGroup * columns + column : row;
        for (int64_t tap = 0; tap < taps; ++tap, ++at) {
          visit(floats ? floats[at] : data.doubleAt(at), in, isConv ? row : column);
        }
      }
    }
  }

  // The layer on x, with each weight times scale(in, out). Null if a weight would overflow.
  template <class Scale>
  Value* scaled(Builder& b, Value* x, const Scale& scale) const {
    const Value* weights = op_->operand(1);
    Numbers values;
    values.reserve(weights->elements());
    forEachWeight([&](double w, int64_t in, int64_t out) { values.push_back(w * scale(in, out)); });
    if (!llvm::all_of(values, [](double w) { return std::abs(w) < 1e30; })) return nullptr;
    return rebuild(b, *op_,
                   {x, b.constant(Tensor::fromDoubles(weights->type(), values), weights->name())});
  }

 private:
  explicit WeightedOp(const Op& op) : op_(&op) {}
  const Op* op_;
};

// A constant's value for each position along one axis of x, if it varies along no other.
std::optional<Numbers> perChannel(const Value* constant, const Value* x, int64_t axis) {
  if (!dataOf(constant)) return std::nullopt;
  const bool alongAxis = constant->rank() > 0 && onlyLongAxis(constant->shape()) == axis;
  if (!alongAxis && constant->elements() != 1) return std::nullopt;
  Numbers values = dataOf(constant)->doubles();
  if (values.empty() || (alongAxis && constant->dim(axis) != x->dim(axis))) return std::nullopt;
  values.resize(x->dim(axis), values.front());
  return values;
}

// What a mul, div or neg multiplies its first operand by.
std::optional<Numbers> scaleOf(const Op* op, int64_t axis) {
  if (!op || !(op->is(ops::Mul) || op->is(ops::Div) || op->is(ops::Neg))) return std::nullopt;
  const Value* x = op->operand(0);
  if (x->type() != op->result()->type()) return std::nullopt;
  if (op->is(ops::Neg)) return Numbers(x->dim(axis), -1);
  std::optional<Numbers> scale = perChannel(op->operand(1), x, axis);
  if (!scale || !op->is(ops::Div)) return scale;
  for (double& value : *scale) value = 1 / value;
  return scale;
}

// What a bias_add, add or sub adds to its first operand.
std::optional<Numbers> shiftOf(const Op* op, int64_t axis) {
  if (!op || !(op->is(ops::BiasAdd) || op->is(ops::Add) || op->is(ops::Sub))) return std::nullopt;
  if (!dataOf(op->operand(1)) || op->operand(0)->type() != op->result()->type())
    return std::nullopt;
  if (op->is(ops::BiasAdd)) {
    if (op->get(attr::axis) != axis) return std::nullopt;
    return dataOf(op->operand(1))->doubles();
  }
  std::optional<Numbers> shift = perChannel(op->operand(1), op->operand(0), axis);
  if (!shift || !op->is(ops::Sub)) return shift;
  for (double& value : *shift) value = -value;
  return shift;
}

Value* withBias(Builder& b, Value* x, const Numbers& bias, int64_t axis, const std::string& name) {
  const Type type{x->dtype(), {static_cast<int64_t>(bias.size())}};
  return biasAdd(b, x, b.constant(Tensor::fromDoubles(type, bias), name), axis);
}

// A conv's or matmul's result, perhaps shifted, that nothing else uses.
struct LayerOutput {
  const Op* layer;
  const Op* shift;  // May be null.
  int64_t axis;

  static std::optional<LayerOutput> of(const Value* value) {
    const Op *op = value->producer(), *shift = nullptr;
    if (!op || !value->soleUser() || !isFloat(value->dtype())) return std::nullopt;
    if (op->is(ops::BiasAdd) || op->is(ops::Add) || op->is(ops::Sub)) {
      shift = std::exchange(op, op->operand(0)->soleUser() ? op->operand(0)->producer() : nullptr);
    }
    const std::optional<int64_t> axis = outputChannelAxis(op);
    if (!axis || (shift && !shiftOf(shift, *axis))) return std::nullopt;
    return LayerOutput{op, shift, *axis};
  }

  const std::string& biasName() const { return shift->operand(1)->name(); }
};

Value* scaleAfter(Op& op, Builder& b) {
  const auto output = LayerOutput::of(op.operand(0));
  const auto layer = output ? WeightedOp::of(output->layer) : std::nullopt;
  const auto scale = layer ? scaleOf(&op, output->axis) : std::nullopt;
  if (!scale) return nullptr;
  Value* result = layer->scaled(b, output->layer->operand(0),
                                [&](int64_t /*in*/, int64_t out) { return (*scale)[out]; });
  if (!result || !output->shift) return result;
  Numbers bias = *shiftOf(output->shift, output->axis);
  for (const auto [value, factor] : llvm::zip_equal(bias, *scale)) value *= factor;
  return withBias(b, result, bias, output->axis, output->biasName());
}

Value* shiftAfter(Op& op, Builder& b) {
  const auto output = LayerOutput::of(op.operand(0));
  const auto shift = output && output->shift ? shiftOf(&op, output->axis) : std::nullopt;
  if (!shift) return nullptr;
  Numbers bias = *shiftOf(output->shift, output->axis);
  for (const auto [value, more] : llvm::zip_equal(bias, *shift)) value += more;
  return withBias(b, output->layer->result(), bias, output->axis, output->biasName());
}

Value* dropZeroBias(Op& op, Builder& /*b*/) {
  return isFloat(op.result()->dtype()) && scalarOf(op.operand(1)) == 0 ? op.operand(0) : nullptr;
}

// A scale or shift of a layer's input that nothing else uses, perhaps behind a reshape.
struct InputAffine {
  const Op* op;
  Numbers values;  // One for each of the layer's input channels.

  static std::optional<InputAffine> of(const Op& layer, int64_t axis,
                                       std::optional<Numbers> (*valuesOf)(const Op*, int64_t)) {
    Value *x = layer.operand(0), *source = skipReshapes(x);
    if (!x->soleUser() || !source->soleUser() || source->rank() == 0 || x->elements() == 0)
      return std::nullopt;
    const auto values = valuesOf(source->producer(), source == x ? axis : source->rank() - 1);
    if (!values) return std::nullopt;
    const bool repeats = axis == x->rank() - 1 && x->dim(axis) % values->size() == 0;
    if (source != x && !repeats && !llvm::all_equal(*values)) return std::nullopt;
    InputAffine step{source->producer(), Numbers(x->dim(axis))};
    for (size_t i = 0; i < step.values.size(); ++i) step.values[i] = (*values)[i % values->size()];
    return step;
  }

  Value* inputWithout(Builder& b, const Op& layer) const {
    return reshape(b, op->operand(0), layer.operand(0)->shape());
  }
};

Value* scaleBefore(Op& op, Builder& b) {
  const auto layer = WeightedOp::of(&op);
  const auto scale = layer ? InputAffine::of(op, layer->channelAxis(), scaleOf) : std::nullopt;
  if (!scale) return nullptr;
  return layer->scaled(b, scale->inputWithout(b, op),
                       [&](int64_t in, int64_t /*out*/) { return scale->values[in]; });
}

// With a scale or a bias, a matrix would no longer fit in 16 bits, or be the transpose of an
// embedding.
bool wouldGrow(const Op& layer) {
  const Tensor* weights = layer.is(ops::MatMul) ? dataOf(layer.operand(1)) : nullptr;
  if (!weights || weights->dtype() != DType::F32 || weights->elements() < kLeastHalves)
    return false;
  if (holdsExactly(DType::F16, weights->as<float>()) ||
      holdsExactly(DType::BF16, weights->as<float>()))
    return true;
  const Shape embedding{weights->shape().back(), weights->shape().front()};
  return embedding[0] > embedding[1] && llvm::any_of(layer.graph().ops(), [&](const Op& op) {
           return op.is(ops::Gather) && op.operand(0)->shape() == embedding;
         });
}

Value* freeScaleAfter(Op& op, Builder& b) {
  const auto output = LayerOutput::of(op.operand(0));
  return output && scaleOf(&op, output->axis) && !wouldGrow(*output->layer) ? scaleAfter(op, b)
                                                                            : nullptr;
}

Value* freeScaleBefore(Op& op, Builder& b) {
  return InputAffine::of(op, *outputChannelAxis(&op), scaleOf) && !wouldGrow(op)
             ? scaleBefore(op, b)
             : nullptr;
}

// Padding is not shifted, so the layer must have none.
Value* shiftBefore(Op& op, Builder& b) {
  constexpr double kLargestShift = 8, kLargestTerms = 256;
  const auto layer = WeightedOp::of(&op);
  const auto shift = layer ? InputAffine::of(op, layer->channelAxis(), shiftOf) : std::nullopt;
  // Another layer's bias costs nothing where it is.
  if (!shift || outputChannelAxis(shift->op->operand(0)->producer())) return nullptr;
  const auto within = [](double limit) {
    return [limit](double x) { return std::abs(x) <= limit; };
  };
  if (op.is(ops::Conv) && !llvm::all_of(Window::of(op).pads, within(0))) return nullptr;
  if (!llvm::all_of(shift->values, within(kLargestShift))) return nullptr;

  Numbers bias(op.result()->dim(layer->channelAxis())), terms(bias.size());
  layer->forEachWeight([&](double w, int64_t in, int64_t out) {
    bias[out] += w * shift->values[in];
    terms[out] += std::abs(w * shift->values[in]);
  });
  if (!llvm::all_of(terms, within(kLargestTerms))) return nullptr;
  return withBias(b, rebuildOn(b, op, shift->inputWithout(b, op)), bias, layer->channelAxis(), "");
}

// Whether data is known to vary by much more than its rounding: it was bytes, or is normalized.
bool isWidelySpread(const Value* value) {
  const Op* op = value->producer();
  for (int steps = 8; op && steps > 0; --steps, op = op->operand(0)->producer()) {
    if (op->is(ops::Cast) || op->is(ops::Dequantize)) {
      return isInt(op->operand(0)->dtype()) && bitsOf(op->operand(0)->dtype()) <= 8;
    }
    if (op->is(ops::Norm) || op->is(ops::GroupNorm)) return op->get(attr::kind, "layer") == "layer";
    const bool scales = (op->is(ops::Mul) || op->is(ops::Div)) && dataOf(op->operand(1));
    if (!scales && !op->is(ops::Reshape) && !op->is(ops::Transpose) && !op->is(ops::Slice)) break;
  }
  return false;
}

// A shift may take an offset away from data that lies close to it. Moved past the sums, it would
// cancel there, and leave their rounding errors. No size of the shift rules that out.
Value* harmlessShiftBefore(Op& op, Builder& b) {
  const Op* shift = skipReshapes(op.operand(0))->producer();
  const bool isHarmless = shift && isPointwise(*shift) && isWidelySpread(shift->operand(0));
  return isHarmless && !wouldGrow(op) ? shiftBefore(op, b) : nullptr;
}

// `value` without a scalar factor that would take a pass over memory of its own; `factor` takes it.
Value* withoutLoneFactor(Builder& b, Value* value, double& factor, int steps = 3) {
  const Op* op = value->soleUser() ? value->producer() : nullptr;
  if (!op || steps == 0) return value;
  if (op->is(ops::Reshape) || op->is(ops::Transpose)) {
    Value* inner = withoutLoneFactor(b, op->operand(0), factor, steps - 1);
    return inner == op->operand(0) ? value : rebuildOn(b, *op, inner);
  }
  if (!op->is(ops::Mul) && !op->is(ops::Div)) return value;
  const double scalar = std::abs(scalarOf(op->operand(1)).value_or(0));
  const Op* source = op->operand(0)->producer();
  if (!isUsualScale(scalar) || op->operand(0)->type() != value->type() ||
      (source && isPointwise(*source))) {
    return value;
  }
  factor *= std::pow(*scalarOf(op->operand(1)), op->is(ops::Mul) ? 1 : -1);
  return op->operand(0);
}

// Attention scales its queries and keys. After their product that is part of the epilogue.
Value* scalesAfterProduct(Op& op, Builder& b) {
  if (op.result()->dtype() != DType::F32 || op.operands().size() != 2 ||
      llvm::any_of(op.operands(), isWeight)) {
    return nullptr;
  }
  double factor = 1;
  Values operands;
  for (Value* operand : op.operands()) operands.push_back(withoutLoneFactor(b, operand, factor));
  if (ArrayRef(operands) == op.operands()) return nullptr;
  return elementwise(b, ops::Mul, rebuild(b, op, operands), {factor});
}

}  // namespace

Rules affineRules() {
  constexpr const char* kScaledBefore = "folded a scale into the weights before it";
  constexpr const char* kScaledAfter = "folded a scale into the weights after it";
  constexpr const char* kShifted = "folded a shift into the bias after it";
  constexpr const char* kCancels =
      "packing 1 folds a shift into the layer after it, which loses digits if the data lies close "
      "to that shift";
  static const Rule rules[] = {
      {&ops::BiasAdd, dropZeroBias},
      {&ops::Mul, freeScaleAfter, kScaledBefore},
      {&ops::Div, freeScaleAfter, kScaledBefore},
      {&ops::Neg, freeScaleAfter, kScaledBefore},
      {&ops::Mul, scaleAfter, kScaledBefore, kOnlyPacking1},
      {&ops::Div, scaleAfter, kScaledBefore, kOnlyPacking1},
      {&ops::Neg, scaleAfter, kScaledBefore, kOnlyPacking1},
      {&ops::BiasAdd, shiftAfter, "folded a shift into the bias before it"},
      {&ops::Add, shiftAfter, "folded a shift into the bias before it"},
      {&ops::Sub, shiftAfter, "folded a shift into the bias before it"},
      {&ops::Conv, scaleBefore, kScaledAfter},
      {&ops::MatMul, freeScaleBefore, kScaledAfter},
      {&ops::MatMul, scaleBefore, kScaledAfter, kOnlyPacking1},
      {&ops::Conv, harmlessShiftBefore, kShifted},
      {&ops::MatMul, harmlessShiftBefore, kShifted},
      {&ops::Conv, shiftBefore, kShifted, kOnlyPacking1, kCancels},
      {&ops::MatMul, shiftBefore, kShifted, kOnlyPacking1, kCancels},
      {&ops::MatMul, scalesAfterProduct, "moved a scale past the product after it"},
  };
  return rules;
}

}  // namespace ingot
