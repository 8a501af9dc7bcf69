// Reading and writing at computed places, in terms of gather and scatter.
#pragma once

#include "compiler/frontend/building.h"

namespace ingot::frontend {

// `value`, with a fault at run time unless `ok` holds.
Expr guarded(Expr value, Value* ok);
// `index * stride` as i64, with a negative index counted from the end. An index out of range gives
// an offset that every gather and scatter faults on, whatever is added to it.
Expr checkedOffset(Expr index, Extent size, Extent stride);
// Where in a flattened tensor of `shape` GatherElements reads.
Expr elementOffsets(const Shape& shape, Expr indices, int64_t axis);
// Which rows GatherND reads, of a tensor of `shape` whose indexed axes are taken as one.
Expr tupleOffsets(const Shape& shape, Expr indices, int64_t batchAxes);
Expr gatheredElements(Expr x, Expr indices, int64_t axis);
Expr gatheredTuples(Expr x, Expr indices, int64_t batchAxes = 0);
// The first two axes are time and batch, in either order. `lengths` is i64.
Expr reversedSequences(Expr x, Expr lengths, int64_t timeAxis);
Expr scattered(Expr x, Value* indices, Value* updates, int64_t axis, StringRef kind = "set");
Expr cumulated(Expr x, StringRef kind, int64_t axis, bool exclusive, bool reverse);
inline Expr runningSum(Expr x, int64_t axis, bool exclusive = false) {
  return cumulated(x, "add", axis, exclusive, /*reverse=*/false);
}
// As positions(), in i32, but computed at run time where a table would take much flash.
Expr countedUp(Builder& b, Extent count, int64_t axis = 0, int64_t rank = 1);
// The values, then their positions.
std::pair<Expr, Expr> topK(Expr x, int64_t axis, Extent k, bool smallest);

}  // namespace ingot::frontend
