// Operators that cut, join and pad.

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"

namespace ingot::frontend {
namespace {

Value* concatenate(Node& n) {
  Values parts = n.inputs();
  // Some exporters stand an empty list in for an empty tensor of any rank.
  const auto isPlaceholder = [](const Value* part) { return part->shape() == Shape{0}; };
  if (!llvm::all_of(parts, isPlaceholder)) llvm::erase_if(parts, isPlaceholder);
  const int64_t rank = parts.front()->rank();
  for (const Value* part : parts) {
    require(part->rank() == rank, part->type(), " does not fit ", parts.front()->type());
  }
  return concat(n.b, parts, n.axis(rank));
}

struct Cut {
  Extent start, size;
  int64_t step;
};

// A start or an end, counted from the start of the axis, and within it as the step needs.
Extent placeOf(Node& n, size_t input, int64_t position, Extent extent, Extent least, Extent most) {
  Session& session = n.scope().session();
  const Expr all = flattened(n.input(input));
  const std::optional<Tensor> known = knownValue(all, session);
  const auto* elements = known ? nullptr : session.sizes.elementsOf(all);
  const std::optional<Extent> given = known      ? Extent(known->intAt(position))
                                      : elements ? (*elements)[position].whole()
                                                 : std::nullopt;
  if (given && (given->least() >= 0 || given->most() < 0)) {
    return clamped(given->least() >= 0 ? *given : larger(*given, -kMaxElements - 1) + extent, least,
                   most);
  }
  const Expr asked = picked(all, 0, position).to(DType::I64);
  const Expr place =
      (asked < 0).select(asked + extent, asked).max(asked.like(least)).min(asked.like(most));
  return sizeOf(n, place, input, {least.least(), most.most()});
}

Cut cutOf(Node& n, int64_t position, int64_t step, Extent extent) {
  require(step != 0, "a step is 0");
  if (extent == 0) return {0, 0, 1};
  step = std::clamp(step, -extent.most(), extent.most());
  const Extent last = step > 0 ? extent : extent - 1;
  const Extent start = placeOf(n, 1, position, extent, 0, last);
  const Extent end = placeOf(n, 2, position, extent, step > 0 ? 0 : -1, last);
  const Extent size = ceilingOf(larger(step > 0 ? end - start : start - end, 0), std::abs(step));
  if (size == 0) return {0, 0, 1};
  return {start, size, size == 1 ? 1 : step};
}

// The constant that a run-time end exceeds its start by, as in x[i : i + 4]; 0 if there is none.
int64_t fixedLength(Value* start, Value* end) {
  const Op* sum = skipReshapes(end)->producer(ops::Add);
  for (int side = 0; sum && end->elements() == 1 && side < 2; ++side) {
    const Tensor* length = sum->operand(1 - side)->constant();
    if (length && skipReshapes(sum->operand(side)) == skipReshapes(start)) return length->intAt(0);
  }
  return 0;
}

// A window that would be cut short by either end of the axis is a fault.
Value* slidingWindow(Node& n, int64_t length) {
  const Expr x = n.input(0), start = n.scalarInput(1).to(DType::I64);
  const int64_t axis = normalizeAxis(n.has(3) ? n.constantInt(3) : 0, x->rank());
  const Expr first = guarded(start, (start >= 0) | (start < -length));
  return gathered(x, first + positions(n.b, length), axis);
}

Value* sliceAxes(Node& n) {
  if (n.opset >= 10 && (!n.has(4) || n.input(4)->splat() == 1.0)) {
    const int64_t length = fixedLength(n.input(1), n.input(2));
    Session& session = n.scope().session();
    if (length > 0 && !knownValue(n.input(1), session) && !session.sizes.extentsOf(n.input(1)))
      return slidingWindow(n, length);
  }
  const Expr x = n.input(0);
  if (n.opset < 10) {
    require(n.inputCount() == 1, "before opset 10, its starts and ends are attributes");
    require(n.hasAttr("starts") && n.hasAttr("ends"), "its starts or ends are missing");
    n.replaceInput(1, n.b.indices(n.ints("starts")));
    n.replaceInput(2, n.b.indices(n.ints("ends")));
  }
  require(n.has(1) && n.has(2), "its starts or ends are missing");
  require(isInt(n.input(1)->dtype()) && isInt(n.input(2)->dtype()),
          "its starts or ends are not integers");
  const int64_t count = n.input(1)->elements();
  const Ints axes =
      normalizeAxes(n.intsFromAttrOrInput("axes", 3, 10).value_or(iota(count)), x->rank());
  const Ints steps = n.has(4) ? n.constantInts(4) : Ints(count, 1);
  require(n.input(2)->elements() == count && axes.size() == count && steps.size() == count,
          "its starts, ends, axes and steps differ in length");
  Shape allStarts(x->rank(), 0), allSizes = x->shape();
  Ints allSteps(x->rank(), 1);
  for (const auto [position, axis, step] : llvm::enumerate(axes, steps)) {
    const Cut cut = cutOf(n, position, step, x->dim(axis));
    allStarts[axis] = cut.start;
    allSizes[axis] = cut.size;
    allSteps[axis] = cut.step;
  }
  return slice(n.b, x, allStarts, allSizes, allSteps);
}

// For what was the attribute `name` before opset `since`, and input 1 from then on.
std::optional<Shape> sizesFromAttrOrInput(Node& n, StringRef name, int64_t since,
                                          SizeLimits limits) {
  if (n.opset >= since && n.has(1)) return sizesOf(n, 1, limits);
  return n.intsFromAttrOrInput(name, 1, since);
}

Shape splitSizes(Node& n, Extent extent) {
  const int64_t count = n.outputCount();
  require(count > 0 && n.integer("num_outputs", count) == count,
          "num_outputs is not its number of outputs");
  const std::optional<Shape> given = sizesFromAttrOrInput(n, "split", 13, {0, extent.most()});
  if (given && !given->empty()) return *given;
  require(n.opset >= 18 || needEqual(extent % count, 0), extent, " does not split into ", count,
          " equal parts");
  Shape sizes;
  for (Extent left = extent; sizes.size() < count; left -= sizes.back()) {
    sizes.push_back(smaller(ceilingOf(extent, count), left));
  }
  return sizes;
}

Values split(Node& n) {
  const Expr x = n.input(0);
  const int64_t axis = n.axis(x->rank(), 0);
  return splitAxis(x, axis, splitSizes(n, x->dim(axis)));
}

// Negative amounts remove elements first.
Value* padOrCrop(Expr x, Shape before, Shape after, StringRef mode, Value* value) {
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    for (const Extent amount : {before[axis], after[axis]}) {
      require(amount.least() >= -kMaxElements && amount.most() <= kMaxElements, "a pad of ", amount,
              " is out of range");
    }
    if (before[axis].least() >= 0 && after[axis].least() >= 0) continue;
    const Extent extent = x->dim(axis), total = extent + before[axis] + after[axis];
    require(needAtMost(0, total), "it removes more than the ", extent, " elements of axis ", axis);
    const Extent start = clamped(-before[axis], 0, extent);
    const Extent kept = clamped(extent + after[axis], start, extent) - start;
    x = sliced(x, axis, kept == 0 ? kept : start, kept);
    before[axis] = before[axis] == 0 ? before[axis] : clamped(before[axis], 0, total);
    after[axis] = total - kept - before[axis];
  }
  if (mode == "constant") return pad(x.builder(), x, before, after, value);
  if (before == Shape(x->rank(), 0) && before == after) return x;
  return x.builder().create(ops::Pad, {x},
                            {{"before", before}, {"after", after}, {"mode", mode.str()}});
}

Value* padAxes(Node& n) {
  const Expr x = n.input(0);
  const std::optional<Shape> pads = sizesFromAttrOrInput(n, "pads", 11, {-kMaxElements});
  const Ints axes = n.has(3) ? normalizeAxes(n.constantInts(3), x->rank()) : iota(x->rank());
  require(pads && pads->size() == 2 * axes.size(), "it needs ", 2 * axes.size(), " pads");
  Shape before(x->rank(), 0), after(x->rank(), 0);
  for (const auto [index, axis] : llvm::enumerate(axes)) {
    before[axis] = (*pads)[index];
    after[axis] = (*pads)[index + axes.size()];
  }
  Value* value = x.like(n.opset < 11 ? n.real("value", 0) : 0);
  if (n.has(2) && n.input(2)->elements() > 0) value = n.scalarInput(2);
  return padOrCrop(x, before, after, n.word("mode", "constant"), value);
}

Value* centerCropPad(Node& n) {
  const Expr x = n.input(0);
  const Ints sizes = n.constantInts(1);
  const Ints axes = normalizeAxes(n.ints("axes", iota(x->rank())), x->rank());
  require(sizes.size() == axes.size(), "it needs ", axes.size(), " sizes");
  checkedProduct(sizes);
  Shape before(x->rank(), 0), after(x->rank(), 0);
  for (const auto [axis, size] : llvm::zip(axes, sizes)) {
    before[axis] = (size - x->dim(axis)) / 2;
    after[axis] = size - x->dim(axis) - before[axis];
  }
  return padOrCrop(x, before, after, "constant", x.like(0));
}

Expr trilu(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  Expr diagonal = positions(n.b, x->dim(-2), 0, 2);
  if (n.has(1)) diagonal = diagonal + n.scalarInput(1);
  const Expr columns = positions(n.b, x->dim(-1), 1, 2);
  return (n.flag("upper", true) ? columns >= diagonal : columns <= diagonal).select(x, x.like(0));
}

}  // namespace

Operators slicingOperators() {
  return {
      {"CenterCropPad", 2, 2, "axes", centerCropPad},
      {"Concat", 1, kAnyCount, "axis", concatenate},
      {"Pad", 1, 4, "mode=constant|reflect|edge|wrap pads value", padAxes},
      {"Slice", 1, 5, "axes ends starts", sliceAxes},
      {"Split", 1, 2, "axis num_outputs split", split},
      {"Trilu", 1, 2, "upper", trilu},
  };
}

}  // namespace ingot::frontend
