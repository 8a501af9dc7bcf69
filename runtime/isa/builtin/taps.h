// The int8 depthwise tile on pairs of int16 products: eight channels, two taps at a time.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  static_assert(Width % 8 == 0 && Run == 2, "no such tile");
  const int32_t* words = at<int32_t>(block);
  const int32_t* multipliers = words + (1 + divideUp(Taps, 2)) * Width;
  INGOT_UNROLL
  for (int c = 0; c < Width; c += 8) {
    IntVec sums[] = {IntVec::load(words + c), IntVec::load(words + c + 4)};
    INGOT_UNROLL
    for (int t = 0; t < Taps; t += 2) {
      const Shorts first = Instructions::shorts(tap(t) + c);
      const Shorts second = Instructions::shorts(tap(lesser(t + 1, Taps - 1)) + c);
      const int32_t* weights = words + (1 + t / 2) * Width + c;
      sums[0] = addPairProducts(sums[0], zip<0>(first, second), vectorAt<Shorts>(weights));
      sums[1] = addPairProducts(sums[1], zip<1>(first, second), vectorAt<Shorts>(weights + 4));
    }
    INGOT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const auto factor = Rescale::factor(
          [&](int i) INGOT_LAMBDA { return IntVec::load(multipliers + i * Width + c + 4 * half); });
      rescale.store(out + c + 4 * half, rescale.apply(sums[half], factor));
    }
  }
  return at<int8_t>(multipliers + Rescale::kWords * Width);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
