// The int8 depthwise tile on SMLAL: eight channels.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  static_assert(Width == 8 && Run == 1, "no such tile");
  IntVec low = IntVec::load(at<int32_t>(block)), high = IntVec::load(at<int32_t>(block) + 4);
  INGOT_UNROLL
  for (int t = 0; t < Taps; ++t) {
    const int16x8_t x = vmovl_s8(vld1_s8(tap(t)));
    const int16x8_t weights = vreinterpretq_s16_s8(vld1q_s8(block + 32 + 16 * t));
    low.v = vmlal_s16(low.v, vget_low_s16(x), vget_low_s16(weights));
    high.v = vmlal_high_s16(high.v, x, weights);
  }
  const int32_t* multipliers = at<int32_t>(block, 32 + 16 * Taps);
  const auto factor = [&](int c) INGOT_LAMBDA {
    return Rescale::factor([&](int i)
                               INGOT_LAMBDA { return IntVec::load(multipliers + 8 * i + c); });
  };
  rescale.store(out, rescale.apply(low, factor(0)));
  rescale.store(out + 4, rescale.apply(high, factor(4)));
  return at<int8_t>(multipliers + 8 * Rescale::kWords);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
