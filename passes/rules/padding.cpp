#include <cmath>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

// A pad's amounts on one side, for the axes of a reshape of its result that keeps the padded ones.
std::optional<Ints> amountsIn(const Shape& shape, const Op& pad, Attribute<Shape> side) {
  const Ints& amounts = pad.get(side);
  Ints moved(shape.size(), 0);
  for (const AxisGroup& group : groupAxes(pad.result()->shape(), shape)) {
    if (group.from.size() == 1 && group.to.size() == 1) {
      moved[group.to[0]] = amounts[group.from[0]];
    } else if (llvm::any_of(group.from, [&](int64_t axis) { return amounts[axis] != 0; })) {
      return std::nullopt;
    }
  }
  return moved;
}

// A constant pad of a window's input, along its spatial axes only.
struct Padding {
  Value* x;
  double value;
  Ints amounts;  // In the order of Window::pads.

  static std::optional<Padding> before(const Op& op, Builder& b) {
    const Op* pad = skipReshapes(op.operand(0))->producer(ops::Pad);
    const auto value =
        pad && pad->operands().size() == 2 ? scalarOf(pad->operand(1)) : std::nullopt;
    const DType dtype = op.operand(0)->dtype();
    if (!value ||
        !(isFloat(dtype) || (op.result()->dtype() == DType::I32 && isQuantizedType(dtype) &&
                             op.is(ops::Conv) && op.result()->rank() <= 4)) ||
        pad->operand(0)->elements() == 0) {
      return std::nullopt;
    }
    const Window window = Window::of(op);
    Shape unpadded = op.operand(0)->shape();
    Ints spatial;
    for (const auto side : {attr::before, attr::after}) {
      const std::optional<Ints> amounts = amountsIn(op.operand(0)->shape(), *pad, side);
      if (!amounts || (*amounts)[0] != 0 || (*amounts)[window.channelAxis()] != 0)
        return std::nullopt;
      llvm::append_range(spatial, window.spatialOf(*amounts));
      for (const auto [size, amount] : llvm::zip_equal(unpadded, *amounts)) size -= amount;
    }
    return Padding{reshape(b, pad->operand(0), unpadded), *value, spatial};
  }

  Ints addedTo(Ints pads) const {
    for (const auto [pad, amount] : llvm::zip_equal(pads, amounts)) pad += amount;
    return pads;
  }
};

Value* padIntoConv(Op& op, Builder& b) {
  const std::optional<Padding> padding = Padding::before(op, b);
  if (!padding) return nullptr;
  Values operands(op.operands());
  operands.front() = padding->x;
  Attrs attrs = op.attrs();
  if (isInt(padding->x->dtype()) && !attrs.has(attr::pads)) {
    attrs.set(attr::padValue, static_cast<int64_t>(padding->value));
  }
  if (padding->value != static_cast<double>(attrs.get(attr::padValue))) return nullptr;
  attrs.set(attr::pads, padding->addedTo(Window::of(op).pads));
  return b.create(ops::Conv, operands, attrs);
}

bool everyWindowMeetsInput(const Window& window) {
  for (int64_t i = 0; i < 2 * window.rank(); ++i) {
    const int64_t axis = i % window.rank();
    if (window.dilations[axis] != 1 || window.pads[i] >= window.taps[axis]) return false;
  }
  return true;
}

Value* padIntoPool(Op& op, Builder& b) {
  const std::optional<Padding> padding = Padding::before(op, b);
  if (!padding) return nullptr;
  Window window = Window::of(op);
  window.pads = padding->addedTo(window.pads);
  if (!everyWindowMeetsInput(window)) return nullptr;
  if (op.get(attr::kind) == "average") {
    const Ints counted = countedPadsOf(op);
    return padding->value == 0 ? pool(b, padding->x, "average", window, padding->addedTo(counted))
                               : nullptr;
  }
  const double least = skipReshapes(padding->x)->producer(ops::Relu) ? 0 : -HUGE_VAL;
  return padding->value <= least ? pool(b, padding->x, "max", window) : nullptr;
}

}  // namespace

Rules paddingRules() {
  static const Rule rules[] = {
      {&ops::Conv, padIntoConv, "folded a pad into its convolution"},
      {&ops::Pool, padIntoPool, "folded a pad into its pool"},
  };
  return rules;
}

}  // namespace ingot
