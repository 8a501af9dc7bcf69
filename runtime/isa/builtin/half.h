// Loads a vector of finite f16 numbers as floats.
#pragma once

#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

[[maybe_unused]] constexpr bool kLoadsAnyHalf = false;

template <int N = kLanes>
INGOT_INLINE Vec load(const uint16_t* from) {
  static_assert(N == kLanes, "packed weights fill whole vectors");
  const Ints bits = Instructions::ints(at<int16_t>(from)), size = bits & 0x7FFF;
  const Vec normal{as<Floats>((size << 13) + 0x38000000)};
  const Vec subnormal{__builtin_convertvector(size, Floats) * 0x1p-24f};
  return withSignOf({as<Floats>(bits)}, select({size < 0x400}, subnormal, normal));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
