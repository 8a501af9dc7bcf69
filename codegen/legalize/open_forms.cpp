// Ops that work along an open axis, in terms of those that can be computed at their bounds.
#include "codegen/layer/layer.h"
#include "codegen/legalize/rules.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/window.h"

namespace ingot {

namespace {

bool leavesOutOpenPadding(const Op& op) {
  if (!op.is(ops::Pool) || op.get(attr::kind) != "average") return false;
  const Window window = Window::of(op);
  const Ints counted = countedPadsOf(op);
  return llvm::any_of(iota(window.rank()), [&](int64_t i) {
    return !op.operand(0)->dim(window.spatialAxis(i)).isFixed() &&
           counted[i + window.rank()] < window.pads[i + window.rank()];
  });
}

bool padsOpenSignal(const Op& op) {
  return op.is(ops::Stft) && op.has(attr::pads) && !op.operand(0)->dim(1).isFixed();
}

}  // namespace

bool combinesOpenAxis(const Op& op) {
  if (!op.isOneOf({&ops::Reduce, &ops::Softmax, &ops::Norm, &ops::GroupNorm})) return false;
  const auto [shape, axes] = Grouping::of(op);
  return !permute(shape, axes).isFixed();
}

Values lowerOpenEmpty(Builder& b, Op& op, const PassContext&) {
  Values empties;
  for (const Value* result : op.results()) {
    if (result->elements() != 0 || isMovement(op)) return {};
  }
  for (const Value* result : op.results())
    empties.push_back(broadcast(b, b.scalar(result->dtype(), 0), result->shape()));
  return empties;
}

Values lowerOpenFused(Builder&, Op& op, const PassContext&) {
  if (!op.is(ops::Fused)) return {};
  const Layer layer(op);
  const Op* anchor = layer.anchor;
  const bool stays =
      !layer.prologue && !(anchor && (combinesOpenAxis(*anchor) || leavesOutOpenPadding(*anchor) ||
                                      padsOpenSignal(*anchor)));
  return stays ? Values() : inlineGraph(op.region(), op.operands(), op.graph(), &op);
}

// The spatial axes stay apart, since joining them would take a copy.
Values lowerOpenGroupNorm(Builder& b, Op& op, const PassContext&) {
  if (!op.is(ops::GroupNorm) || !combinesOpenAxis(op)) return {};
  Value* x = op.operand(0);
  const int64_t channels = op.get(attr::channelsLast) ? x->rank() - 1 : 1,
                groups = op.get(attr::groups);
  Shape shape = x->shape();
  shape[channels] /= groups;
  shape.insert(shape.begin() + channels, groups);
  Ints axes = iota(std::ssize(shape));
  llvm::erase_if(axes, [&](int64_t axis) { return axis == 0 || axis == channels; });
  const Attrs attrs{{"kind", "layer"}, {"axes", axes}, {"epsilon", op.get(attr::epsilon)}};
  return {reshape(b, b.create(ops::Norm, reshape(b, x, shape), attrs), x->shape())};
}

// One open axis at a time from the last, so that the work of each follows those before it.
Values lowerOpenReduce(Builder& b, Op& op, const PassContext&) {
  if (!op.is(ops::Reduce) || !combinesOpenAxis(op)) return {};
  Ints axes = op.get(attr::axes), fixed;
  const bool isMean = op.get(attr::kind) == "mean";
  if (axes.size() == 1 && !isMean) return {};
  const StringRef kind = isMean ? "sum" : op.get(attr::kind);
  Value* x = op.operand(0);
  const DType dtype = x->dtype();
  const Extent count = product(permute(x->shape(), axes));
  if (isMean && !isFloat(dtype) && bitsOf(dtype) < 64) x = cast(b, x, DType::I64);
  llvm::sort(axes, std::greater());
  for (const int64_t axis : axes) {
    if (x->dim(axis).isFixed()) {
      fixed.push_back(axis);
      continue;
    }
    // The fixed axes right after it join it for nothing.
    Shape shape = x->shape();
    for (int64_t next = axis + 1; !fixed.empty() && fixed.back() == next; ++next)
      shape[axis] *= std::exchange(shape[fixed.pop_back_val()], 1);
    x = reduce(b, reshape(b, x, shape), kind, axis);
  }
  x = reduce(b, x, kind, fixed);
  if (isMean) x = elementwise(b, ops::Div, {x, cast(b, sizeValue(b, count), x->dtype())});
  return {cast(b, x, dtype)};
}

// The average with all its padding, over the share of each window that counts.
Values lowerOpenAverage(Builder& b, Op& op, const PassContext&) {
  if (!leavesOutOpenPadding(op)) return {};
  Value* x = op.operand(0);
  require(isFloat(x->dtype()),
          "an average of integers must count its padding along an axis whose size is open");
  const Window window = Window::of(op);
  const Ints counted = countedPadsOf(op);
  Window rest = window;
  Shape shape(x->rank(), 1);
  for (int64_t i = 0; i < 2 * window.rank(); ++i) {
    const int64_t axis = window.spatialAxis(i % window.rank()),
                  ones = std::min(counted[i], window.pads[i]);
    shape[axis] = (i < window.rank() ? x->dim(axis) : shape[axis]) + ones;
    rest.pads[i] -= ones;
  }
  Value* shares = pool(b, broadcast(b, b.scalar(x->dtype(), 1), shape), "average", rest, rest.pads);
  // A window that lies in the padding gives 0.
  shares = elementwise(b, ops::Max, shares, {0.5 / static_cast<double>(product(window.taps))});
  return {elementwise(b, ops::Div, {pool(b, x, "average", window, window.pads), shares})};
}

Values lowerOpenFrames(Builder& b, Op& op, const PassContext&) {
  if (!padsOpenSignal(op)) return {};
  const Ints pads = op.get(attr::pads);
  Values operands(op.operands());
  Value*& x = operands[0];
  const Shape before{0, pads[0]}, after{0, pads[1]};
  x = op.get(attr::reflect)
          ? b.create(ops::Pad, x, {{"before", before}, {"after", after}, {"mode", "reflect"}})
          : pad(b, x, before, after, b.scalar(x->dtype(), 0));
  Attrs attrs = op.attrs();
  attrs.erase(attr::pads);
  attrs.erase(attr::reflect);
  return {b.create(ops::Stft, operands, attrs)};
}

}  // namespace ingot
