// The int8 depthwise tile in plain C++.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Computes `Width` channels of one pixel; tap(t) points at their inputs under tap t. The block is
// int32 bias[Width], int16 weights[Taps / Run, rounded up][Width][Run], int32
// multiplier[words][Width]. Returns its end.
template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  const int16_t* weights = at<int16_t>(block, 4 * Width);
  const int32_t* multipliers = at<int32_t>(weights + divideUp(Taps, Run) * Run * Width);
  for (int c = 0; c < Width; ++c) {
    IntVec sum = IntVec::load(at<int32_t>(block) + c);
    INGOT_UNROLL
    for (int t = 0; t < Taps; ++t) {
      const int16_t weight = read(weights + (t / Run * Width + c) * Run + t % Run);
      sum = sum + IntVec::load(tap(t) + c) * IntVec::splat(weight);
    }
    const auto factor = Rescale::factor(
        [&](int i) INGOT_LAMBDA { return IntVec::load(multipliers + i * Width + c); });
    rescale.store(out + c, rescale.apply(sum, factor));
  }
  return at<int8_t>(multipliers + Rescale::kWords * Width);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
