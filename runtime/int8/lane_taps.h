// The depthwise tile in vectors of int32, for every instruction set.
#pragma once

#include "../isa/ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Computes `Width` channels of one pixel; tap(t) points at their inputs under tap t. The block is
// int32 bias[Width], int16 weights[Taps / Run, rounded up][Width][Run], int32
// multiplier[words][Width]. Returns its end.
template <int Taps, int Width, int Run, class Rescale, class Tap, class Out>
INGOT_INLINE const int8_t* sumTapsByLanes(Tap tap, const int8_t* block, const Rescale& rescale,
                                          Out* out) {
  static_assert(Width % IntVec::kLanes == 0 && (Run == 1 || IntVec::kLanes == 1), "no such tile");
  const int16_t* weights = at<int16_t>(block, 4 * Width);
  const int32_t* multipliers = at<int32_t>(weights + divideUp(Taps, Run) * Run * Width);
  for (int c = 0; c < Width; c += IntVec::kLanes) {
    IntVec sum = IntVec::load(at<int32_t>(block) + c);
    INGOT_UNROLL
    for (int t = 0; t < Taps; ++t) {
      sum = sum + IntVec::load(tap(t) + c) *
                      IntVec::load(weights + (t / Run * Width + c) * Run + t % Run);
    }
    const auto factor = Rescale::factor(
        [&](int i) INGOT_LAMBDA { return IntVec::load(multipliers + i * Width + c); });
    rescale.store(out + c, rescale.apply(sum, factor));
  }
  return at<int8_t>(multipliers + Rescale::kWords * Width);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
