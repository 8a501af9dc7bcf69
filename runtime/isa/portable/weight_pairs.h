// Products with two weights that lie together, in plain C++.
#pragma once

#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// sum + pair[0] * first + pair[1] * second, in that order.
INGOT_INLINE Vec addWeightPair(const float* pair, Factor first, Factor second, Vec sum) {
  return mulAdd(splat(read(pair + 1)), second, mulAdd(splat(read(pair)), first, sum));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
