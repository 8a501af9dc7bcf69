// Sizes that a node takes from its inputs, or finds in its data.
#pragma once

#include "compiler/frontend/walk/node.h"

namespace ingot::frontend {

// Which values of an element that depends on data mean anything to the operator. Others are faults.
struct SizeLimits {
  int64_t least = 0, most = kMaxElements;
};

// The elements of input `index`. One that depends on data becomes a count.
Shape sizesOf(Node& n, size_t index, SizeLimits limits = {});
// The same for one i64 that the node has computed from its input `index`.
Extent sizeOf(Node& n, Expr size, size_t index, SizeLimits limits);
// A size that is the node's own result, whatever it depends on.
Extent countOf(Node& n, Expr count, int64_t most);
// What --capacity allows a size that arises at this node.
int64_t capacityAt(const Node& n);
// Input `index`, ready to broadcast against the others: an axis that has one element at most gets
// one.
Expr repeatable(Node& n, size_t index);
// Input 0 without its axes of size 1.
Expr squeezed(Node& n);

}  // namespace ingot::frontend
