// How packing 1 holds an axis whose size depends on data. The tensor is as large as it can ever be,
// and a count beside it says how much of that axis is valid.
#pragma once

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/node.h"

namespace ingot::frontend {

// `value`, valid up to the rank-0 i64 `count` along `axis`.
Item withCount(Node& n, Value* value, int64_t axis, Value* count);
// The size of an axis, as a rank-0 i64.
Expr sizeOf(Builder& b, const Item& item, int64_t axis);
// Whether each position is before the count, along the counted axis of a tensor of the item's rank.
Expr validPositions(Builder& b, const Item& item);
// The item's value, with `filler` past its count.
Expr maskedPastCount(Builder& b, const Item& item, double filler);

}  // namespace ingot::frontend
