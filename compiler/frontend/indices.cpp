#include "compiler/frontend/indices.h"

#include <cmath>

#include "compiler/ops/control.h"
#include "compiler/ops/ordering.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/sizes.h"

namespace ingot::frontend {

Expr guarded(Expr value, Value* ok) {
  if (ok->splat() == 1.0) return value;
  return value.with(value.builder().create(ops::Guard, {value, ok}));
}

Expr checkedOffset(Expr index, Extent size, Extent stride) {
  constexpr int64_t kFaulty = int64_t{1} << 40;
  require(isInt(index->dtype()), "its indices are ", index->type(), ", not integers");
  const Expr given = index.to(DType::I64);
  const Expr place = (given < 0).select(given + size, given);
  return ((place >= 0) & (place < size)).select(place * stride, place.like(kFaulty));
}

Expr elementOffsets(const Shape& shape, Expr indices, int64_t axis) {
  const int64_t rank = std::ssize(shape);
  require(indices->rank() == rank, "its indices ", indices->type(), " are not of rank ", rank);
  const Shape strides = stridesOf(shape);
  Expr offsets = checkedOffset(indices, shape[axis], strides[axis]);
  for (int64_t other = 0; other < rank; ++other) {
    const Extent size = indices->dim(other);
    if (other == axis) continue;
    require(needAtMost(size, shape[other]), "its indices ", indices->type(), " do not fit ",
            bracketed(shape));
    if (size.most() > 1)
      offsets = offsets + positions(indices.builder(), size, other, rank) * strides[other];
  }
  return offsets;
}

Expr tupleOffsets(const Shape& shape, Expr indices, int64_t batchAxes) {
  const int64_t last = indices->rank() - 1, depth = indices->dim(last);
  const Shape tuples = indices->shape().dropBack();
  require(batchAxes >= 0 && batchAxes <= last && depth >= 1 &&
              batchAxes + depth <= std::ssize(shape) &&
              needEqual(tuples.takeFront(batchAxes), shape.takeFront(batchAxes)),
          "its indices ", indices->type(), " do not fit ", bracketed(shape));
  const Shape sizes = shape.dropFront(batchAxes).takeFront(depth),
              batch = shape.takeFront(batchAxes);
  const Shape strides = stridesOf(sizes);
  Expr offsets = checkedOffset(picked(indices, last, 0), sizes[0], strides[0]);
  for (int64_t i = 1; i < depth; ++i) {
    offsets = offsets + checkedOffset(picked(indices, last, i), sizes[i], strides[i]);
  }
  if (product(batch) == 1) return offsets;
  const Expr starts = positions(indices.builder(), product(batch)) * product(sizes);
  return offsets + reshaped(starts, joinShapes({batch, Shape(last - batchAxes, 1)}));
}

Expr gatheredElements(Expr x, Expr indices, int64_t axis) {
  return gathered(flattened(x), elementOffsets(x->shape(), indices, axis), 0);
}

Expr gatheredTuples(Expr x, Expr indices, int64_t batchAxes) {
  const Expr rows = tupleOffsets(x->shape(), indices, batchAxes);
  const int64_t indexed = batchAxes + indices->dim(-1);
  return reshaped(gathered(asMatrix(x, indexed), rows, 0),
                  joinShapes({rows->shape(), x->shape().dropFront(indexed)}));
}

Expr reversedSequences(Expr x, Expr lengths, int64_t timeAxis) {
  const Expr ends = alongAxis(lengths, 1 - timeAxis, 2);
  const Expr steps = positions(x.builder(), x->dim(timeAxis), timeAxis, 2);
  const Expr sources = (steps < ends).select(ends - 1 - steps, steps);
  const Expr rows = elementOffsets({x->dim(0), x->dim(1)}, sources, timeAxis);
  return reshaped(gathered(asMatrix(x, 2), rows, 0), x->shape());
}

Expr scattered(Expr x, Value* indices, Value* updates, int64_t axis, StringRef kind) {
  return x.with(x.builder().create(ops::Scatter, {x, flattened(x.with(indices)), updates},
                                   {{"axis", axis}, {"kind", kind.str()}}));
}

Expr cumulated(Expr x, StringRef kind, int64_t axis, bool exclusive, bool reverse) {
  Attrs attrs{{"kind", kind.str()}, {"axis", axis}};
  if (exclusive) attrs.set(attr::exclusive, int64_t{1});
  if (reverse) attrs.set(attr::reverse, int64_t{1});
  return x.with(x.builder().create(ops::Cumulate, {x}, attrs));
}

Expr countedUp(Builder& b, Extent count, int64_t axis, int64_t rank) {
  return alongAxis(runningSum(filled(b, {DType::I32, {count}}, 1), 0, /*exclusive=*/true), axis,
                   rank);
}

std::pair<Expr, Expr> topK(Expr x, int64_t axis, Extent k, bool smallest) {
  if (!k.isFixed() || !x->dim(axis).isFixed()) {
    // What fills the room comes last in the order, where it is cut off.
    Builder& b = x.builder();
    Value* last = smallest && isFloat(x->dtype())
                      ? x.like(NAN)
                      : b.constant(identityOf(smallest ? "min" : "max", x->dtype()));
    const Expr whole = x.with(enlargeAxis(b, x, axis, last));
    const auto [values, places] = topK(whole, axis, smaller(k.most(), whole->dim(axis)), smallest);
    checkSizes(b, {x->dim(axis) - k});
    return {sliced(values, axis, 0, k), sliced(places, axis, 0, k)};
  }
  Attrs attrs{{"axis", axis}, {"k", k.most()}};
  if (smallest) attrs.set(attr::smallest, int64_t{1});
  const Values results = x.builder().createAll(ops::TopK, {x}, attrs);
  return {x.with(results[0]), x.with(results[1])};
}

}  // namespace ingot::frontend
