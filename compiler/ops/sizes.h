// Ops between sizes and data, and between open sizes and fixed ones.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
extern const OpDef Sizes;  // {extents}: their values, as a rank-1 i64.
// (n) {defines}: the one symbol listed has the value of the rank-0 i64 n, from here to the end of
// the graph. A value out of its range is a fault. Gives n.
extern const OpDef Count;
// {extents}: a fault if one of them is negative.
extern const OpDef CheckSizes;
// {dimensions, extents}: the same as a model's first op, which takes the dimensions from the
// caller.
extern const OpDef EnterSizes;

// (x, fill?) {shape, margins?}: x at the start of a larger tensor. What lies past x is `fill`, as
// far as the margins reach along each axis. Without a fill, and past the margins, it is anything.
extern const OpDef Enlarge;
// (x) {shape}: the start of x, whose other elements mean nothing.
extern const OpDef Shrink;
}  // namespace ops

// As a rank-1 and as a rank-0 i64.
Value* sizeValues(Builder& b, const Shape& extents);
Value* sizeValue(Builder& b, Extent extent);
// A new symbol with the value of `n`.
Extent defineSize(Builder& b, Value* n, const Symbol& symbol);
// None of them may be negative. It adds an op unless that is so for all sizes.
void checkSizes(Builder& b, Shape extents);
// What the op's sizes must meet: extents that may not be negative.
Shape conditionsOf(const Op& op);
bool isOfDimensions(Extent extent);
// Those conditions of a model that its dimensions alone decide.
Shape conditionsOnEntry(const Graph& graph);
Symbols dimensionsOf(const Graph& graph);

Value* enlarge(Builder& b, Value* x, const Shape& shape, Value* fill = nullptr,
               const Ints& margins = {});
// Along one axis, to its bound.
Value* enlargeAxis(Builder& b, Value* x, int64_t axis, Value* fill = nullptr);
Value* shrink(Builder& b, Value* x, const Shape& shape);
// With zeros past `x`.
Tensor enlarged(const Tensor& x, const Shape& shape);
Tensor shrunk(const Tensor& x, const Shape& shape);

}  // namespace ingot
