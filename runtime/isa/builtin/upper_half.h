// Loads a vector of bfloat16 numbers as floats.
#pragma once

#include "../../bfloat16.h"
#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int N = kLanes>
INGOT_INLINE Vec load(const BFloat16* from) {
  static_assert(N == kLanes, "packed weights fill whole vectors");
  return {as<Floats>(as<Words>(Instructions::ints(at<int16_t>(from))) << 16)};
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
