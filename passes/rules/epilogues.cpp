#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

Value* biasIntoKernel(Op& op, Builder& b) {
  const Op* layer = op.operand(0)->soleUser() ? op.operand(0)->producer() : nullptr;
  if (outputChannelAxis(layer) != op.get(attr::axis) || layer->operands().size() != 2 ||
      !isWeight(op.operand(1))) {
    return nullptr;
  }
  return rebuild(b, *layer, {layer->operand(0), layer->operand(1), op.operand(1)});
}

// The kernel whose epilogue could end in `value`, or null.
const Op* anchorOf(const Value* value, int steps) {
  const Op* op = value->producer();
  if (!op || canAnchor(*op)) return op;
  if (steps == 0) return nullptr;
  for (const Value* operand : op->operands()) {
    if (operand->shape() != value->shape()) continue;
    const Op* anchor = anchorOf(operand, steps - 1);
    if (anchor) return canFollow(anchor, *op) ? anchor : nullptr;
  }
  return nullptr;
}

// A use by anything else, as a residual stream has, ends the epilogue there.
bool onlyFeedsEpilogue(const Value* value, const Op& anchor) {
  constexpr size_t kMaxUsers = 8;
  const auto allUsers = [](const Value* x, const auto& holds) {
    return x->users().size() <= kMaxUsers && llvm::all_of(x->users(), holds);
  };
  const auto follows = [&](const Op* user) { return canFollow(&anchor, *user); };
  return allUsers(value, [&](const Op* user) {
    return user->is(ops::Reshape) ? allUsers(user->result(), follows) : follows(user);
  });
}

// The op's attributes for operands reshaped to `to`, if each axis that they name is still there.
std::optional<Attrs> reshapedAttrs(const Op& op, const Shape& to) {
  const Shape& from = op.result()->shape();
  Attrs attrs = op.attrs();
  for (const AttrSpec& spec : op.def().attrs) {
    if (!attrs.has(spec.name)) continue;
    if (spec.kind == AttrKind::Axes || spec.kind == AttrKind::PerAxis) return std::nullopt;
    if (spec.kind != AttrKind::Axis) continue;
    Shape along(from.size(), 1);
    along[attrs.get(Attribute<int64_t>{spec.name})] =
        from[attrs.get(Attribute<int64_t>{spec.name})];
    const std::optional<Shape> moved = repeatedAlike(along, from, to);
    int64_t axis = moved ? onlyLongAxis(*moved).value_or(-1) : -1;
    if (product(along) == 1 && !to.empty() && to.back() == 1) axis = std::ssize(to) - 1;
    if (axis < 0) return std::nullopt;
    attrs.set(spec.name, axis);
  }
  return attrs;
}

Value* computedInShape(Op& op, Builder& b, const Shape& to) {
  const Shape& from = op.result()->shape();
  const std::optional<Attrs> attrs = reshapedAttrs(op, to);
  if (!attrs) return nullptr;
  Values operands(op.operands());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!followsAxes(op, i)) continue;
    const std::optional<Shape> shape = repeatedAlike(operands[i]->shape(), from, to);
    if (!shape) return nullptr;
    operands[i] = reshape(b, skipReshapes(operands[i]), *shape);
  }
  return reshape(b, b.create(op.def(), operands, *attrs), from);
}

// Moves an op above the reshape that stands between it and a kernel.
Value* hoistAboveReshape(Op& op, Builder& b) {
  constexpr int kMaxSteps = 6;
  const Value* result = op.result();
  if (op.def().axisMap == AxisMap::None || result->rank() == 0 || result->elements() == 0)
    return nullptr;
  const Value* source = nullptr;
  for (Value* operand : op.operands()) {
    if (operand->shape() != result->shape()) continue;
    const Op* anchor = anchorOf(skipReshapes(operand), kMaxSteps);
    if (!anchor || !canFollow(anchor, op) || !onlyFeedsEpilogue(skipReshapes(operand), *anchor))
      continue;
    // It can join a kernel as it is.
    if (skipReshapes(operand)->shape() == result->shape()) return nullptr;
    source = skipReshapes(operand);
  }
  return source ? computedInShape(op, b, source->shape()) : nullptr;
}

}  // namespace

Rules epilogueRules() {
  static const Rule rules[] = {{&ops::BiasAdd, biasIntoKernel}, {nullptr, hoistAboveReshape}};
  return rules;
}

}  // namespace ingot
