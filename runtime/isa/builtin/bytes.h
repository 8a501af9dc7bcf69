// Loads a vector of int8 weights as floats.
#pragma once

#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int N = kLanes>
INGOT_INLINE Vec load(const int8_t* from) {
  static_assert(N == kLanes, "packed weights fill whole vectors");
  return {__builtin_convertvector(Instructions::ints(from), Floats)};
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
