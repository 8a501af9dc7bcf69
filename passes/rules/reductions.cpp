#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/algebra.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/statistic.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

Value* raiseWholePool(Op& op, Builder& b) {
  // TensorFlow Lite's arithmetic rounds an average pool and a mean differently.
  const Op* user = op.result()->soleUser();
  if (user && user->is(ops::Quantize) && Quantizing::of(*user).arithmetic > Arithmetic::Onnx)
    return nullptr;
  const Window window = Window::of(op);
  Value* x = op.operand(0);
  if (llvm::any_of(window.pads, [](int64_t pad) { return pad != 0; })) return nullptr;
  const bool average = op.get(attr::kind) == "average";
  if (average && !isFloat(x->dtype())) return nullptr;
  if (product(window.taps) == 1 && x->type() == op.result()->type()) return x;
  if (Shape(window.taps) != window.spatialOf(x->shape())) return nullptr;
  Ints axes;
  for (int64_t i = 0; i < window.rank(); ++i) axes.push_back(window.spatialAxis(i));
  return reduce(b, x, average ? "mean" : "max", axes);
}

Value* mergeReductions(Op& op, Builder& b) {
  Value* x = op.operand(0);
  if (x->type() == op.result()->type()) return x;
  const Op* inner = soleProducer(x, ops::Reduce);
  const StringRef kind = op.get(attr::kind);
  // An integer mean rounds at each step.
  if (!inner || inner->get(attr::kind) != kind || (kind == "mean" && !isFloat(x->dtype()))) {
    return nullptr;
  }
  Ints axes = op.get(attr::axes);
  llvm::append_range(axes, inner->get(attr::axes));
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  return reduce(b, inner->operand(0), kind, axes);
}

struct ExpSum {
  Value* x;
  int64_t axis;
};

// sum(exp(x)) along one axis, when it is broadcast in the given shape.
std::optional<ExpSum> sumOfExp(Value* value, const Shape& shape) {
  const std::optional<Sum> sum = Sum::of(value);
  const Op* exp = sum ? sum->operand->producer(ops::Exp) : nullptr;
  if (!exp || sum->scale != 1 || sum->shape != shape) return std::nullopt;
  const Ints axes = longAxesIn(sum->axes, sum->operand->shape());
  return axes.size() == 1 ? std::optional(ExpSum{exp->operand(0), axes.front()}) : std::nullopt;
}

Value* raiseSoftmax(Op& op, Builder& b) {
  Product product = Product::of(op.result());
  if (product.factors.size() != 2 || product.coefficient != 1) return nullptr;
  if (product.factors[0].exponent < 0) std::swap(product.factors[0], product.factors[1]);
  const Product::Factor &top = product.factors[0], &bottom = product.factors[1];
  const Op* exp = top.value->producer(ops::Exp);
  if (!exp || top.exponent != 1 || bottom.exponent != -1) return nullptr;
  const std::optional<ExpSum> sum = sumOfExp(bottom.value, bottom.shape);
  if (!sum || !sameValue(sum->x, exp->operand(0)) || top.shape != sum->x->shape() ||
      sum->x->type() != op.result()->type()) {
    return nullptr;
  }
  return b.create(ops::Softmax, {sum->x}, {{"axis", sum->axis}});
}

// x - log(sum(exp(x)))
Value* raiseLogSoftmax(Op& op, Builder& b) {
  const Op* log = skipReshapes(op.operand(1))->producer(ops::Log);
  const auto sum = log ? sumOfExp(log->operand(0), op.operand(1)->shape()) : std::nullopt;
  if (!sum || !sameValue(sum->x, op.operand(0))) return nullptr;
  return b.create(ops::Softmax, {sum->x}, {{"axis", sum->axis}, {"log", int64_t{1}}});
}

// A softmax subtracts the maximum itself.
Value* dropMaximum(Op& op, Builder& b) {
  const Op* sub = op.operand(0)->producer(ops::Sub);
  const Op* maximum = sub ? skipReshapes(sub->operand(1))->producer(ops::Reduce) : nullptr;
  if (!maximum || maximum->get(attr::kind) != "max") return nullptr;
  Value* x = sub->operand(0);
  Shape shape = x->shape();
  if (!sameValue(maximum->operand(0), x) || x->type() != op.result()->type()) return nullptr;
  shape[op.get(attr::axis)] = 1;
  if (sub->operand(1)->shape() != shape || maximum->result()->shape() != shape) return nullptr;
  return rebuildOn(b, op, x);
}

}  // namespace

Rules reductionRules() {
  static const Rule rules[] = {
      {&ops::Pool, raiseWholePool},
      {&ops::Reduce, mergeReductions},
      {&ops::Div, raiseSoftmax, "raised softmax"},
      {&ops::Mul, raiseSoftmax, "raised softmax"},
      {&ops::Sub, raiseLogSoftmax, "raised log-softmax"},
      {&ops::Softmax, dropMaximum},
  };
  return rules;
}

}  // namespace ingot
