#include "compiler/frontend/operators/selecting.h"

#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"

namespace ingot::frontend {
namespace {

std::pair<Expr, Expr> firstTruePositions(Node& n, Expr mask, int64_t capacity) {
  const Expr ones = mask.to(DType::I32);
  const Expr count = reshaped(reduced(ones, "sum", {0}), {}).to(DType::I64);
  const Expr spare = ones.like(capacity);
  const Expr slots = mask.select(runningSum(ones, 0, /*exclusive=*/true).min(spare), spare);
  const Expr all = scattered(filled(n.b, {DType::I32, {capacity + 1}}, 0), slots,
                             countedUp(n.b, mask->dim(0)), 0);
  return {sliced(all, 0, 0, capacity),
          capacity < mask->dim(0).most() ? guarded(count, count <= capacity) : count};
}

// Sorts by each column in turn, from the last, which a stable sort makes lexicographic.
Expr sortedOrder(Expr rows) {
  constexpr int64_t kMaxColumns = 1024;
  require(rows->dim(1) <= kMaxColumns, "its slices have more than the limit of ", kMaxColumns,
          " elements");
  Expr order = countedUp(rows.builder(), rows->dim(0));
  for (int64_t column = rows->dim(1) - 1; column >= 0; --column) {
    const Expr keys = gathered(picked(rows, 1, column), order, 0);
    order = gathered(order, topK(keys, 0, rows->dim(0), /*smallest=*/true).second, 0);
  }
  return order;
}

}  // namespace

int64_t capacityFor(Node& n, Extent size) { return std::min(size.most(), capacityAt(n)); }

// A mask that is known at compile time gives a result of fixed size.
std::pair<Expr, Expr> truePositions(Node& n, Expr mask) {
  const std::optional<Tensor> known = knownValue(mask, n.scope().session());
  if (!known) return firstTruePositions(n, mask, capacityFor(n, mask->dim(0)));
  Ints found = iota(mask->dim(0));
  llvm::erase_if(found, [&](int64_t i) { return known->intAt(i) == 0; });
  return {integers(n.b, {std::ssize(found)}, found, DType::I32),
          integers(n.b, {}, {std::ssize(found)})};
}

Item nonZero(Node& n) {
  const Shape shape = n.input(0)->rank() ? n.input(0)->shape() : Shape{1};
  const auto [places, count] =
      truePositions(n, flattened(maskedPastCount(n.b, n.item(0), 0).to(DType::Bool)));
  const auto column = [&](const Shape& values) {
    if (!values.isFixed()) return withAxis(n.expr(sizeValues(n.b, values)).to(DType::I32), 1);
    return integers(n.b, {std::ssize(values), 1}, values, DType::I32);
  };
  Expr indices = withAxis(places, 0);
  if (shape.size() > 1)
    indices = (indices / column(stridesOf(shape))).apply(ops::Rem, column(shape));
  return withCount(n, indices.to(DType::I64), 1, count);
}

Items unique(Node& n, Expr x, int64_t axis, bool keepsSorted) {
  const int64_t size = x->dim(axis);
  const Expr zeros = filled(n.b, {DType::I64, {size}}, 0);
  if (size == 0) return {x, zeros, zeros, zeros};
  const Expr rows = asMatrix(movedAxis(x, axis, 0), 1), order = sortedOrder(rows);
  const Expr sorted = gathered(rows, order, 0);
  const Expr differs = !sliced(sorted, 0, 1, size - 1).equals(sliced(sorted, 0, 0, size - 1));
  const Expr isNew = concatenated(
      {filled(n.b, {DType::Bool, {1}}, 1), flattened(reduced(differs, "max", {1}))}, 0);
  const auto [starts, count] = firstTruePositions(n, isNew, size);
  Expr first = gathered(order, starts, 0).to(DType::I64);
  Expr groups = runningSum(isNew.to(DType::I64), 0) - 1;
  if (!keepsSorted) {
    const Expr all = positions(n.b, size), keys = (all < count).select(first, first.like(size));
    const Expr byAppearance = topK(keys, 0, size, /*smallest=*/true).second;
    first = gathered(first, byAppearance, 0);
    groups = gathered(scattered(zeros, byAppearance, all, 0), groups, 0);
  }
  const int64_t capacity = capacityFor(n, size);
  const Expr kept = capacity < size ? guarded(count, count <= capacity) : count;
  const auto counted = [&](Expr y, int64_t along) {
    return withCount(n, sliced(y, along, 0, capacity), along, kept);
  };
  return {counted(gathered(x, first, axis), axis), counted(first, 0),
          scattered(zeros, order, groups, 0),
          counted(scattered(zeros, groups, zeros + 1, 0, "add"), 0)};
}

}  // namespace ingot::frontend
