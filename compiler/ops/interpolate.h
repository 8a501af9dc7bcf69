// Any function of one integer, where a table of all its results would be too large.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (x, starts, points) {to}: x is i16, or i8 that counts as times 256. Its high byte picks one of
// 256 segments, whose points lie evenly between the u16 starts[segment] and starts[segment + 1].
// The points are i16, and have 8 fraction bits where the result is i8.
extern const OpDef Interpolate;
}  // namespace ops

// `steps` are the exact results for all values of x from the least on, within the range of `to`.
// Each segment gets the fewest points that keep it within a step. Null if that takes too many.
Value* interpolate(Builder& b, Value* x, ArrayRef<double> steps, DType to);

}  // namespace ingot
