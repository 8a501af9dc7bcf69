// The depthwise tile for int16 weights, on VPMADDWD: two taps at a time.
#pragma once

#include "../partial.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  static_assert(Width <= 16 && Run == 2, "no such tile");
  const int32_t* words = at<int32_t>(block);
  IntVec sum = loadLanes<Width>(words);
  words += Width;
  INGOT_UNROLL
  for (int t = 0; t < Taps; t += 2, words += Width) {
    const IntVec second = loadLanes<Width>(tap(lesser(t + 1, Taps - 1)));
    const __m512i pairs =
        _mm512_mask_blend_epi16(0xAAAAAAAA, loadLanes<Width>(tap(t)).v, second.shiftLeft<16>().v);
    sum = sum + IntVec{_mm512_madd_epi16(pairs, loadLanes<Width>(words).v)};
  }
  sum = rescale.apply(sum, Rescale::factor([&](int i) INGOT_LAMBDA {
                        return loadLanes<Width>(words + i * Width);
                      }));
  rescale.template store<Width>(out, &sum);
  return at<int8_t>(words + Rescale::kWords * Width);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
