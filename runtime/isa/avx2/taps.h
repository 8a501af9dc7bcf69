// The int8 depthwise tile on VPMADDWD: eight channels to a vector, two taps at a time.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Eight bytes in both halves of a vector, which costs only a load.
INGOT_INLINE __m256i repeatEight(const int8_t* from) {
  long long bytes;
  memcpy(&bytes, from, sizeof bytes);
  return _mm256_set1_epi64x(bytes);
}

template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  static_assert(Width % 8 == 0 && Run == 2 && Taps <= 256, "no such tile");
  // Moves each byte to the top of an int16, so the sums come out 256 times too large.
  const __m256i spread =
      _mm256_setr_epi8(-1, 0, -1, 1, -1, 2, -1, 3, -1, 4, -1, 5, -1, 6, -1, 7, -1, 8, -1, 9, -1, 10,
                       -1, 11, -1, 12, -1, 13, -1, 14, -1, 15);
  const int32_t* words = at<int32_t>(block);
  const int32_t* multipliers = words + (1 + divideUp(Taps, 2)) * Width;
  INGOT_UNROLL
  for (int c = 0; c < Width; c += 8) {
    IntVec sum = IntVec::splat(0);
    INGOT_UNROLL
    for (int t = 0; t < Taps; t += 2) {
      const __m256i pairs = _mm256_unpacklo_epi8(repeatEight(tap(t) + c),
                                                 repeatEight(tap(lesser(t + 1, Taps - 1)) + c));
      const IntVec weights = IntVec::load(words + (1 + t / 2) * Width + c);
      sum = sum + IntVec{_mm256_madd_epi16(_mm256_shuffle_epi8(pairs, spread), weights.v)};
    }
    sum = sum.shiftRight<8>() + IntVec::load(words + c);
    const auto factor = Rescale::factor(
        [&](int i) INGOT_LAMBDA { return IntVec::load(multipliers + i * Width + c); });
    rescale.store(out + c, rescale.apply(sum, factor));
  }
  return at<int8_t>(multipliers + Rescale::kWords * Width);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
