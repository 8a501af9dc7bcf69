// Operators that write at indices.
#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

Expr scatteredTuples(Expr x, Expr indices, Expr updates, StringRef kind) {
  const Expr rows = tupleOffsets(x->shape(), indices, 0), matrix = asMatrix(x, indices->dim(-1));
  return reshaped(
      scattered(matrix, rows, reshapedToFit(updates, {rows->elements(), matrix->dim(1)}), 0, kind),
      x->shape());
}

Expr scatterIntoZeros(Node& n) {
  const Expr updates = n.input(1);
  return scatteredTuples(filled(n.b, {updates->dtype(), sizesOf(n, 2)}, 0),
                         n.inputOfRankAtLeast(0, 1), updates,
                         updates->dtype() == DType::Bool ? "max" : "add");
}

Expr sparseToDense(Node& n) {
  const Expr given = n.input(0),
             indices = given->rank() == 2 ? given : reshaped(given, {given->elements(), 1});
  const Expr rest = broadcastTo(n.scalarInput(3), sizesOf(n, 1));
  return scatteredTuples(rest, indices, broadcastTo(n.input(2), {indices->dim(0)}), "set");
}

// A start is moved so that the update fits.
Expr updateSlice(Node& n) {
  const Expr x = n.input(0), update = n.input(1, x->rank()), starts = n.input(2, 1).to(DType::I64);
  require(starts->dim(0) == x->rank(), "it needs a start for each axis of ", x->type());
  Ints partial;
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    require(needAtMost(update->dim(axis), x->dim(axis)), "its update ", update->type(),
            " does not fit ", x->type());
    if (update->dim(axis) != x->dim(axis)) partial.push_back(axis);
  }
  const auto placesAlong = [&](int64_t axis) {
    const Expr start = picked(starts, 0, axis)
                           .max(starts.like(0))
                           .min(starts.like(x->dim(axis) - update->dim(axis)));
    return start + positions(n.b, update->dim(axis));
  };
  if (partial.size() <= 1)
    return partial.empty() ? update : scattered(x, placesAlong(partial[0]), update, partial[0]);
  const int64_t depth = partial.back() + 1;
  const Shape strides = stridesOf(x->shape().takeFront(depth));
  Expr rows = starts.like(0);
  for (int64_t axis = 0; axis < depth; ++axis)
    rows = rows + alongAxis(placesAlong(axis), axis, depth) * strides[axis];
  return reshaped(scattered(asMatrix(x, depth), rows, asMatrix(update, depth), 0), x->shape());
}

// Rows with a negative segment are left out.
Expr combinedSegments(Node& n, Extent count, StringRef kind, double start) {
  const Expr x = n.input(0), segments = n.input(1).to(DType::I64);
  require(segments->rank() <= x->rank(), "its segments ", segments->type(), " do not fit ",
          x->type());
  const Expr rows = asMatrix(x, segments->rank());
  const Expr all =
      scattered(filled(n.b, {x->dtype(), {checkedProduct({count}) + 1, rows->dim(1)}}, start),
                (segments < 0).select(segments.like(count), segments), rows, 0, kind);
  return reshaped(sliced(all, 0, 0, count),
                  joinShapes({{count}, x->shape().dropFront(segments->rank())}));
}

Builtin unsortedSegments(const char* name, const char* kind, double start) {
  return {name, 3, 3, [=](Node& n) {
            n.scalarInput(2);
            // The type's greatest number is not infinite.
            const double most = std::numeric_limits<float>::max();
            return combinedSegments(n, sizesOf(n, 2)[0], kind, std::clamp(start, -most, most));
          }};
}

Expr sumOfSegments(Node& n) {
  const Expr segments = n.input(1, 1);
  const Expr last = picked(segments, 0, segments->dim(0) - 1).to(DType::I64);
  n.replaceInput(2, last + 1);
  return combinedSegments(n, sizesOf(n, 2)[0], "add", 0);
}

}  // namespace

Builtins scatteringOperators() {
  return {
      {"DYNAMIC_UPDATE_SLICE", 3, 3, updateSlice},
      {"SCATTER_ND", 3, 3, scatterIntoZeros},
      {"SEGMENT_SUM", 2, 2, sumOfSegments},
      {"SPARSE_TO_DENSE", 4, 4, sparseToDense},
      unsortedSegments("UNSORTED_SEGMENT_MAX", "max", -INFINITY),
      unsortedSegments("UNSORTED_SEGMENT_MIN", "min", INFINITY),
      unsortedSegments("UNSORTED_SEGMENT_PROD", "mul", 1),
      unsortedSegments("UNSORTED_SEGMENT_SUM", "add", 0),
  };
}

}  // namespace ingot::tflite
