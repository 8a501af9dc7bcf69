// The depthwise tile on SMLAD: four channels, two taps at a time.
#pragma once

#include "tile_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Four channels under two taps.
INGOT_INLINE void addTapPair(const int8_t* tap, const int8_t* next, const int8_t*& w,
                             IntVec (&sums)[4]) {
  uint32_t first = ByteVec::load(tap).v, second = ByteVec::load(next).v, pair, low, high;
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

INGOT_INLINE void addLastTap(const int8_t* tap, const int8_t*& w, IntVec (&sums)[4]) {
  uint32_t inputs = ByteVec::load(tap).v, even, low, high;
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

INGOT_INLINE void addTapPair(const int16_t* tap, const int16_t* next, const int8_t*& w,
                             IntVec (&sums)[4]) {
  INGOT_UNROLL
  for (int c = 0; c < 4; c += 2) {
    uint32_t first = ByteVec::load(at<int8_t>(tap + c)).v,
             second = ByteVec::load(at<int8_t>(next + c)).v, pair, high;
    __asm__ volatile(
        "pkhbt %[pair], %[x], %[y], lsl #16\n"
        "pkhtb %[y], %[y], %[x], asr #16\n"
        "ldrd %[x], %[high], [%[w]], #8\n"
        "smlad %[a], %[pair], %[x], %[a]\n"
        "smlad %[b], %[y], %[high], %[b]"
        : [x] "+r"(first), [y] "+r"(second), [w] "+r"(w), [a] "+r"(sums[c].v),
          [b] "+r"(sums[c + 1].v), [pair] "=&r"(pair), [high] "=&r"(high)
        :
        : "memory");
  }
}

INGOT_INLINE void addLastTap(const int16_t* tap, const int8_t*& w, IntVec (&sums)[4]) {
  INGOT_UNROLL
  for (int c = 0; c < 4; c += 2) {
    uint32_t low, high;
    __asm__ volatile(
        "ldrd %[low], %[high], [%[w]], #8\n"
        "smlabb %[a], %[x], %[low], %[a]\n"
        "smlatb %[b], %[x], %[high], %[b]"
        : [w] "+r"(w), [a] "+r"(sums[c].v), [b] "+r"(sums[c + 1].v), [low] "=&r"(low),
          [high] "=&r"(high)
        : [x] "r"(ByteVec::load(at<int8_t>(tap + c)).v)
        : "memory");
  }
}

template <int Taps, int Width, int Run, class Rescale, class Tap, class Out>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale, Out* out) {
  static_assert(Width == 4 && Run == 2, "no such tile");
  IntVec sums[4];
  loadTwo(block, sums[0], sums[1]);
  loadTwo(block, sums[2], sums[3]);
  INGOT_UNROLL
  for (int t = 1; t < Taps; t += 2) addTapPair(tap(t - 1), tap(t), block, sums);
  if constexpr (Taps % 2 != 0) addLastTap(tap(Taps - 1), block, sums);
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
