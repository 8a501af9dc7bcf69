// A scaled_add that rounds twice can nearly always be had with one rounding, at a fifth of the
// cost.
#pragma once

#include <optional>

#include "compiler/ir/graph.h"

namespace ingot::int8 {

// (a * by[0] + b * by[1] + offset) >> shift, before the clamp.
struct LinearSum {
  int64_t by[2], offset, shift;
};

// One that gives the op's result for every pair of bytes.
std::optional<LinearSum> linearSumOf(const Op& add);

}  // namespace ingot::int8
