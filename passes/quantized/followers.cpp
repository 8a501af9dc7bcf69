#include "passes/quantized/followers.h"

#include <cmath>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"

namespace ingot::quantized {
namespace {

// The constant that `op` adds to, or multiplies into, each channel of its operand `side`.
std::optional<std::vector<double>> channelConstant(const Op& op, size_t side, int64_t axis) {
  const Value* other = op.operand(1 - side);
  const Shape& shape = op.operand(side)->shape();
  if (shape != op.result()->shape() || other->elements().most() > shape[axis].most())
    return std::nullopt;
  const std::optional<Tensor> data = evaluateConstant(other);
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!data || !llvm::all_of(data->doubles(), finite)) return std::nullopt;
  if (!op.is(ops::BiasAdd)) return perChannel(*data, shape, axis);
  if (side != 0 || op.get(attr::axis) != axis) return std::nullopt;
  return data->doubles();
}

// A depthwise convolution that changes nothing, to carry a batch norm that follows no layer.
const Op* identityLayer(Builder& b, Value* real) {
  // More than 1, so that a bias has steps finer than the input's.
  constexpr double kWeight = 64;
  Shape shape(real->rank(), 1);
  shape[0] = real->dim(1);
  Value* weights = b.create(ops::Dequantize,
                            {b.constant(Tensor::filled({DType::I8, shape}, kWeight), "identity"),
                             b.scalar(DType::F32, 1 / kWeight), b.scalar(DType::I8, 0)});
  return b.create(ops::Conv, {real, weights}, {{"groups", int64_t{shape[0]}}})->producer();
}

// The convolution, matmul or norm that `last` follows, with the steps from there; null if none.
const Op* traceLayer(Builder& b, const Op& last, std::vector<Follower>& steps, Packing packing) {
  constexpr size_t kMaxSteps = 12;
  for (const Op* op = &last; op && steps.size() < kMaxSteps;) {
    if (op->is(ops::Conv) || op->is(ops::MatMul) ||
        (op->is(ops::Norm) && kSincePacking2.contains(packing)))
      return op;
    if (!op->isOneOf({&ops::Transpose, &ops::Reshape, &ops::BiasAdd, &ops::Add, &ops::Mul})) {
      break;
    }
    const size_t side = op->operands().size() == 2 && isWeight(op->operand(0));
    steps.insert(steps.begin(), {op, side});
    Value* x = op->operand(side);
    if (scaledOf(x, packing) && (x->rank() == 3 || x->rank() == 4) && x->elements() != 0 &&
        x->dim(1).isFixed() && op->operands().size() == 2 &&
        op->operand(1 - side)->elements().most() <= x->dim(1) &&
        evaluateConstant(op->operand(1 - side))) {
      return identityLayer(b, x);
    }
    op = x->soleUser() ? x->producer() : nullptr;
  }
  return nullptr;
}

}  // namespace

bool foldSteps(ArrayRef<Follower> steps, int64_t axis, std::vector<double>& scales,
               std::vector<double>& bias) {
  for (const auto [op, side] : steps) {
    if (op->is(ops::Transpose)) {
      axis = inversePerm(op->get(attr::perm))[axis];
    } else if (op->is(ops::Reshape)) {
      const auto after = axisAfterReshape(op->operand(0)->shape(), axis, op->result()->shape());
      if (!after) return false;
      axis = *after;
    } else {
      const auto constants = channelConstant(*op, side, axis);
      if (!constants) return false;
      for (const auto [c, constant] : llvm::enumerate(*constants)) {
        if (op->is(ops::Mul)) scales[c] *= constant;
        bias[c] = op->is(ops::Mul) ? bias[c] * constant : bias[c] + constant;
      }
    }
  }
  return true;
}

Value* followedBy(Builder& b, ArrayRef<Follower> steps, llvm::function_ref<Value*()> make) {
  Origins passed = std::exchange(b.origins, {});
  for (const Follower& step : steps) {
    if (!movesElements(*step.op)) mergeOrigins(b.origins, step.op->origins);
  }
  mergeOrigins(b.origins, passed);
  Value* result = make();
  for (const Follower& step : steps) {
    b.origins = step.op->origins;
    if (result && movesElements(*step.op)) result = rebuildOn(b, *step.op, result);
  }
  return result;
}

Value* lowerLayer(Builder& b, const Op& op, const Destination& to, Context& context) {
  std::vector<Follower> steps;
  const Op* layer = traceLayer(b, op, steps, context.packing);
  if (!layer) return nullptr;
  return (layer->is(ops::Norm) ? lowerNorm : lowerProduct)(b, *layer, steps, to, context);
}

}  // namespace ingot::quantized
