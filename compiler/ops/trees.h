#pragma once

#include "compiler/ir/builder.h"

namespace ingot::ops {

// (x [rows, features], roots [trees], branches [n, 3], thresholds [n]): the i32 number of the leaf
// that each row reaches in each tree. The tables are constants. A branch holds (2 * feature + flag,
// low, high): it leads to `low` if the feature is at most its threshold, or is NaN and the flag is
// set. A root or a successor is an earlier branch, or ~leaf.
extern const OpDef WalkTrees;

}  // namespace ingot::ops
