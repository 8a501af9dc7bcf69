// Results with as many elements as their data says.
#pragma once

#include "compiler/frontend/walk/node.h"

namespace ingot::frontend {

// Room for a count that arises at this node, and cannot pass `size`.
int64_t capacityFor(Node& n, Extent size);
// The i32 positions at which a rank-1 mask is true, then zeros; and their number.
std::pair<Expr, Expr> truePositions(Node& n, Expr mask);
// The i64 [rank, count] indices of the elements of input 0 that are not zero.
Item nonZero(Node& n);
// The distinct slices; where each first lies; which of them each slice is; how often each occurs.
Items unique(Node& n, Expr x, int64_t axis, bool keepsSorted);

}  // namespace ingot::frontend
