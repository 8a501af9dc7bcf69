// Operators that cut, join and pad.
#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

// One element of a list of integers, if sizes and constants alone decide it.
std::optional<Extent> knownElement(Node& n, size_t index, int64_t position) {
  const Expr all = n.input(index, 1);
  require(isInt(all->dtype()) && position < all->elements(), "its input ", all->type(),
          " does not have an integer for each axis");
  Session& session = n.scope().session();
  if (const std::optional<Tensor> known = knownValue(all, session))
    return std::clamp(known->intAt(position), -kMaxElements - 1, kMaxElements);
  const auto* elements = session.sizes.elementsOf(all);
  return elements ? (*elements)[position].whole() : std::nullopt;
}

Extent requiredElement(Node& n, size_t index, int64_t position) {
  const std::optional<Extent> known = knownElement(n, index, position);
  return known ? *known : sizesOf(n, index)[position];
}

// An axis from a place that the data gives. A place out of range is a fault.
Expr windowAt(Expr x, int64_t axis, Expr start, Extent size) {
  return gathered(x, start.to(DType::I64) + positions(x.builder(), size), axis);
}

Expr sliceBox(Node& n) {
  Expr x = n.input(0);
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    const Extent size = requiredElement(n, 2, axis);
    if (size != -1 && !knownElement(n, 1, axis)) {
      const Expr start = picked(n.input(1), 0, axis);
      x = windowAt(x, axis, guarded(start, start >= 0), size);
      continue;
    }
    const Extent start = requiredElement(n, 1, axis),
                 count = size == -1 ? x->dim(axis) - start : size;
    x = sliced(x, axis, count == 0 ? count : start, count);
  }
  return x;
}

// Entry `i` of a STRIDED_SLICE's lists, which stands for one axis.
Expr stridedAxis(Node& n, Expr x, int64_t axis, int64_t i, int64_t step) {
  const auto isSet = [&](const char* mask) { return (n.integer(mask, 0) >> i & 1) != 0; };
  const Extent size = x->dim(axis);
  const auto fromStart = [&](Extent place) { return place < 0 ? place + size : place; };
  if (isSet("shrink_axis_mask")) {
    if (isSet("begin_mask")) return picked(x, axis, 0);
    const std::optional<Extent> place = knownElement(n, 1, i);
    return place ? picked(x, axis, fromStart(*place)) : gathered(x, picked(n.input(1), 0, i), axis);
  }
  require(step != 0, "a stride is 0");
  step = std::clamp(step, -kMaxElements, kMaxElements);
  const Extent low = step > 0 ? 0 : -1, high = step > 0 ? size : size - 1;
  const Extent start = isSet("begin_mask")
                           ? (step > 0 ? low : high)
                           : clamped(fromStart(requiredElement(n, 1, i)), low, high);
  Extent end = step > 0 ? high : low;
  if (!isSet("end_mask"))
    end = clamped(fromStart(requiredElement(n, 2, i) + (n.flag("offset") ? start : Extent(0))), low,
                  high);
  const Extent count = ceilingOf(larger(step > 0 ? end - start : start - end, 0), std::abs(step));
  return count == 0 ? sliced(x, axis, 0, 0) : sliced(x, axis, start, count, count == 1 ? 1 : step);
}

Expr stridedSlice(Node& n) {
  Expr x = n.input(0);
  const Ints steps = n.constantInts(3);
  const int64_t count = std::ssize(steps), ellipsis = n.integer("ellipsis_mask", 0);
  require(count <= kMaxRank, "it has ", count, " strides");
  const int64_t inserted = n.integer("new_axis_mask", 0) & ~ellipsis & ((int64_t{1} << count) - 1);
  for (int64_t i = 0, axis = 0; i < count; ++i) {
    if ((ellipsis >> i & 1) != 0) {
      axis = std::max(axis, x->rank() - (count - 1 - i - llvm::popcount<uint64_t>(inserted >> i)));
    } else if ((inserted >> i & 1) != 0) {
      x = withAxis(x, axis++);
    } else {
      require(axis < x->rank(), "it has more strides than ", n.input(0)->type(), " has axes");
      const int64_t rank = x->rank();
      x = stridedAxis(n, x, axis, i, steps[i]);
      axis += x->rank() == rank;
    }
  }
  return x;
}

Values splitEvenly(Node& n) {
  const Expr x = n.input(1);
  const int64_t axis = normalizeAxis(n.constantInt(0), x->rank()), count = n.outputCount();
  return splitAxis(x, axis, Shape(count, floorOf(x->dim(axis), count)));
}

Values splitBySizes(Node& n) {
  const Expr x = n.input(0);
  const int64_t axis = normalizeAxis(n.constantInt(2), x->rank());
  Shape sizes = sizesOf(n, 1);
  Extent rest = x->dim(axis);
  for (const Extent size : sizes) rest -= size == -1 ? Extent(0) : checkedProduct({size});
  std::ranges::replace(sizes, Extent(-1), rest);
  return splitAxis(x, axis, sizes);
}

Values unpack(Node& n) {
  const Expr x = n.input(0);
  const int64_t axis = n.axis(x->rank(), 0);
  require(needEqual(x->dim(axis), n.outputCount()).has_value(), x->type(), " does not have ",
          counted(n.outputCount(), "part"));
  Values parts;
  for (size_t i = 0; i < n.outputCount(); ++i) parts.push_back(picked(x, axis, i));
  return parts;
}

// Only uint8 may come with several scales.
Expr joinable(Node& n, size_t index) {
  const Expr x = n.input(index);
  if (!isQuantized(n, index) || statedInput(n, index).dtype != DType::U8 ||
      !statedOutput(n).scaling)
    return x;
  const Scaled from = scaledOf(n, index), to = scaledOf(statedOutput(n));
  if (from.scale == to.scale && from.zero == to.zero) return x;
  const float scale = static_cast<float>(from.scale) * (1 / static_cast<float>(to.scale));
  const auto entry = [&](int64_t byte) {
    const float steps =
        static_cast<float>(byte + 128) * scale + static_cast<float>(-128 - from.zero) * scale;
    return Rescale().clamp(to.zero + std::lround(std::fmin(std::fmax(steps, -256), 256)));
  };
  return x.with(lookup(n.b, x, tableOf(DType::I8, DType::I8, entry)));
}

Expr joined(Node& n, bool addsAxis) {
  const int64_t rank = n.input(0)->rank(), axis = n.axis(rank + addsAxis, 0);
  SmallVector<Expr> parts;
  for (size_t i = 0; i < n.inputCount(); ++i) {
    n.input(i, rank);
    parts.push_back(addsAxis ? withAxis(joinable(n, i), axis) : joinable(n, i));
  }
  return concatenated(parts, axis);
}

// See joinListUpdates.
Expr withRowsReplaced(Node& n) {
  const Expr list = n.inputOfRankAtLeast(0, 1), item = n.input(1, list->rank());
  bool isWhole = n.axis(list->rank(), 0) == 0;
  for (int64_t axis = 0; axis < list->rank(); ++axis) {
    const auto is = [&](size_t index, int64_t number) {
      return knownElement(n, index, axis) == Extent(number) ||
             (number == -1 && axis > 0 && knownElement(n, index, axis) == list->dim(axis));
    };
    isWhole &= is(2, 0) && is(5, -1) && (axis == 0 || (is(3, -1) && is(4, 0)));
  }
  require(isWhole, "it joins slices whose sizes change from one iteration to the next");
  const Expr first = picked(n.input(3), 0, 0).to(DType::I64),
             next = picked(n.input(4), 0, 0).to(DType::I64);
  const Expr start = guarded(first, (first >= 0) & next.equals(first + item->dim(0)));
  return scattered(list, start + positions(n.b, item->dim(0)), item, 0);
}

Expr concatenate(Node& n) {
  if (n.hasAttr("replaces_rows")) return withRowsReplaced(n);
  return activated(n, joined(n, /*addsAxis=*/false));
}

std::pair<Shape, Shape> padsOf(Node& n) {
  const Shape amounts = sizesOf(n, 1);
  require(amounts.size() == 2 * n.input(0)->rank(), "it needs two pads for each axis of ",
          n.input(0)->type());
  Shape before, after;
  for (const auto [i, amount] : llvm::enumerate(amounts))
    (i % 2 == 0 ? before : after).push_back(checkedProduct({amount}));
  return {before, after};
}

Value* padWithValue(Node& n) {
  const auto [before, after] = padsOf(n);
  return pad(n.b, n.input(0), before, after, n.has(2) ? n.scalarInput(2) : zeroOf(n));
}

Expr padWithMirror(Node& n) {
  const auto [before, after] = padsOf(n);
  Expr x = n.input(0);
  if (n.word("mode", "REFLECT") == "REFLECT")
    return x.with(
        n.b.create(ops::Pad, {x}, {{"before", before}, {"after", after}, {"mode", "reflect"}}));
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    SmallVector<Expr> parts;
    if (before[axis] != 0) parts.push_back(sliced(x, axis, before[axis] - 1, before[axis], -1));
    parts.push_back(x);
    if (after[axis] != 0) parts.push_back(sliced(x, axis, x->dim(axis) - 1, after[axis], -1));
    x = concatenated(parts, axis);
  }
  return x;
}

}  // namespace

Builtins slicingOperators() {
  return {
      {"CONCATENATION", 1, kAnyCount, concatenate},
      {"MIRROR_PAD", 2, 2, padWithMirror},
      {"PACK", 1, kAnyCount, [](Node& n) { return joined(n, /*addsAxis=*/true); }},
      {"PAD", 2, 3, padWithValue},
      {"PADV2", 2, 3, padWithValue},
      {"SLICE", 3, 3, sliceBox},
      {"SPLIT", 2, 2, splitEvenly},
      {"SPLIT_V", 3, 3, splitBySizes},
      {"STRIDED_SLICE", 4, 4, stridedSlice},
      {"UNPACK", 1, 1, unpack},
  };
}

}  // namespace ingot::tflite
