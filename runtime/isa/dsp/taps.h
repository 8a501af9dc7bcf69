// The int8 depthwise tile on SMLAD: four channels, two taps at a time.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `first` and `second` hold four channels under two taps.
INGOT_INLINE void addTapPair(uint32_t first, uint32_t second, const int8_t*& w, IntVec (&sums)[4]) {
  uint32_t pair, low, high;
  __asm__ volatile(
      "pkhbt %[pair], %[x], %[y], lsl #16\n"
      "pkhtb %[y], %[y], %[x], asr #16\n"
      "ldrd %[low], %[high], [%[w]], #8\n"
      "sxtb16 %[x], %[pair]\n"
      "smlad %[a], %[x], %[low], %[a]\n"
      "sxtb16 %[x], %[pair], ror #8\n"
      "smlad %[b], %[x], %[high], %[b]\n"
      "ldrd %[low], %[high], [%[w]], #8\n"
      "sxtb16 %[x], %[y]\n"
      "smlad %[c], %[x], %[low], %[c]\n"
      "sxtb16 %[x], %[y], ror #8\n"
      "smlad %[d], %[x], %[high], %[d]"
      : [x] "+r"(first), [y] "+r"(second), [w] "+r"(w), [a] "+r"(sums[0].v), [b] "+r"(sums[1].v),
        [c] "+r"(sums[2].v), [d] "+r"(sums[3].v), [pair] "=&r"(pair), [low] "=&r"(low),
        [high] "=&r"(high)
      :
      : "memory");
}

INGOT_INLINE void addLastTap(uint32_t inputs, const int8_t*& w, IntVec (&sums)[4]) {
  uint32_t even, low, high;
  __asm__ volatile(
      "sxtb16 %[even], %[x]\n"
      "sxtb16 %[x], %[x], ror #8\n"
      "ldrd %[low], %[high], [%[w]], #8\n"
      "smlabb %[a], %[even], %[low], %[a]\n"
      "smlabb %[b], %[x], %[high], %[b]\n"
      "ldrd %[low], %[high], [%[w]], #8\n"
      "smlatb %[c], %[even], %[low], %[c]\n"
      "smlatb %[d], %[x], %[high], %[d]"
      : [x] "+r"(inputs), [w] "+r"(w), [a] "+r"(sums[0].v), [b] "+r"(sums[1].v),
        [c] "+r"(sums[2].v), [d] "+r"(sums[3].v), [even] "=&r"(even), [low] "=&r"(low),
        [high] "=&r"(high)
      :
      : "memory");
}

template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  static_assert(Width == 4 && Run == 2, "no such tile");
  IntVec sums[4];
  loadTwo(block, sums[0], sums[1]);
  loadTwo(block, sums[2], sums[3]);
  INGOT_UNROLL
  for (int t = 1; t < Taps; t += 2) {
    addTapPair(ByteVec::load(tap(t - 1)).v, ByteVec::load(tap(t)).v, block, sums);
  }
  if constexpr (Taps % 2 != 0) addLastTap(ByteVec::load(tap(Taps - 1)).v, block, sums);
  // The last word of each factor comes as it is needed, which spares registers.
  IntVec firsts[4] = {};
  if constexpr (Rescale::kWords == 2) {
    loadTwo(block, firsts[0], firsts[1]);
    loadTwo(block, firsts[2], firsts[3]);
  }
  const auto finish = [&](int c, IntVec last) INGOT_LAMBDA {
    const auto word = [&](int i)
                          INGOT_LAMBDA { return i + 1 < Rescale::kWords ? firsts[c] : last; };
    rescale.store(out + c, rescale.apply(sums[c], Rescale::factor(word)));
  };
  INGOT_UNROLL
  for (int c = 0; c < 4; c += 2) {
    IntVec first, second;
    loadTwo(block, first, second);
    finish(c, first);
    finish(c + 1, second);
  }
  return block;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
