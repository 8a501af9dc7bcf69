// Loads a tensor of f16 as floats.
#pragma once

#include "../isa/half.h"
#include "../small_types.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int N, int Stride>
INGOT_INLINE Vec loadHalves(const uint16_t* from) {
  if constexpr (kLoadsAnyHalf && N == kLanes && Stride == 1) {
    return load(from);
  } else {
    float wide[kLanes] = {};
    for (int i = 0; i < N; ++i) wide[i] = F16::decode(read(from + i * Stride));
    return load(wide);
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
