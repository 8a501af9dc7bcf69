// How axes correspond across reshapes and transposes.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// Axes on both sides of a reshape that span the same elements. Axes of size 1 are in no group.
struct AxisGroup {
  Ints from, to;
};
// The smallest such groups, in order. The shapes have the same, non-zero, number of elements.
std::vector<AxisGroup> groupAxes(const Shape& from, const Shape& to);

// The shape in which `term`, which is repeated to fill `from`, fills `to` with the same elements.
std::optional<Shape> repeatedAlike(const Shape& term, const Shape& from, const Shape& to);

// `order` without the axes of size 1. Two orders that agree in this give the same memory layout.
Ints longAxesIn(ArrayRef<int64_t> order, const Shape& shape);

// Whether the op's axis map ties this operand's axes to the results'.
bool followsAxes(const Op& op, size_t operand);
// The op's attributes once those operands have been transposed by `perm`.
Attrs permutedAttrs(const Op& op, ArrayRef<int64_t> perm);
// Whether an attribute names this axis, or has an entry for each.
bool namesAxis(const Op& op, int64_t axis);
// Whether the op treats all positions along this axis of its first operand alike and apart.
bool ignoresAxis(const Op& op, int64_t axis);

}  // namespace ingot
