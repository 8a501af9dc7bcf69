// The depthwise tile for weights in bytes, in plain C++.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Computes 16 channels of one pixel; tap(t) points at their inputs under tap t. The block is int32
// bias[16], int8 weights[Taps][16], of which none is -128, and int32 multiplier[4][words][4].
// Channel 4 * i + k has the bias 4 * k + i, and multiplier[k][...][i]. Returns its end.
template <int Taps, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumByteTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                       int8_t* out) {
  const int8_t* weights = block + 64;
  const int32_t* multipliers = at<int32_t>(weights + 16 * Taps);
  for (int c = 0; c < 16; ++c) {
    IntVec sum = IntVec::load(at<int32_t>(block) + c % 4 * 4 + c / 4);
    for (int t = 0; t < Taps; ++t)
      sum = sum + IntVec::load(tap(t) + c) * IntVec::load(weights + 16 * t + c);
    const auto factor = Rescale::factor([&](int i) INGOT_LAMBDA {
      return IntVec::load(multipliers + (c % 4 * Rescale::kWords + i) * 4 + c / 4);
    });
    rescale.store(out + c, rescale.apply(sum, factor));
  }
  return at<int8_t>(multipliers + Rescale::kWords * 16);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
