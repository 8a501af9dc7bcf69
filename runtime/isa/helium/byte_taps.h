// The depthwise tile on Helium for weights in bytes. Two products of bytes still fit 16 bits, so
// only every other one is widened. The even channels pair the taps 0 and 1, and the odd ones 1 and
// 2, which leaves one product waiting at a time.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Adds each word's halves to two sums. VQDMLAH by 2^15 takes the upper one.
INGOT_INLINE void addHalves(HeliumWords halves, IntVec& lower, IntVec& upper) {
  __asm__ volatile(
      "vqdmlah.s32 %q[upper], %q[halves], %[half]\n"
      "vmovlb.s16 %q[halves], %q[halves]\n"
      "vadd.i32 %q[lower], %q[lower], %q[halves]"
      : [lower] "+w"(lower.v), [upper] "+w"(upper.v), [halves] "+w"(halves)
      : [half] "r"(1 << 15));
}

template <bool Odd>
INGOT_INLINE HeliumWords byteProducts(HeliumWords x, HeliumWords weights) {
  HeliumWords products;
  if constexpr (Odd) {
    __asm__ volatile("vmullt.s8 %q0, %q1, %q2" : "=w"(products) : "w"(x), "w"(weights));
  } else {
    __asm__ volatile("vmullb.s8 %q0, %q1, %q2" : "=w"(products) : "w"(x), "w"(weights));
  }
  return products;
}

template <int Taps, int Index = 0, class Tap>
INGOT_INLINE void addByteTaps(Tap tap, const int8_t*& block, IntVec (&sums)[4],
                              HeliumWords waiting) {
  constexpr bool kEndsOdd = Index % 2 == 0;
  constexpr int kNear = Tap::offset(Index) % 255 - 127;  // Within the reach of a load.
  HeliumWords x, weights;
  __asm__ volatile(
      "vldrb.8 %q[x], [%[from], %[near]]\n vldrb.8 %q[weights], [%[w]], #16"
      : [x] "=&w"(x), [weights] "=&w"(weights), [w] "+r"(block)
      : [from] "r"(bitCast<uintptr_t>(tap(Index)) - static_cast<uintptr_t>(kNear)), [near] "n"(
                                                                                        kNear)
      : "memory");
  HeliumWords ended = byteProducts<kEndsOdd>(x, weights);
  if constexpr (Index > 0) __asm__ volatile("vadd.i16 %q0, %q0, %q1" : "+w"(ended) : "w"(waiting));
  addHalves(ended, sums[kEndsOdd], sums[kEndsOdd + 2]);
  waiting = byteProducts<!kEndsOdd>(x, weights);
  if constexpr (Index + 1 < Taps) {
    addByteTaps<Taps, Index + 1>(tap, block, sums, waiting);
  } else {
    addHalves(waiting, sums[!kEndsOdd], sums[!kEndsOdd + 2]);
  }
}

INGOT_INLINE IntVec nextWords(const int8_t*& from) {
  IntVec words;
  const int32_t* next = at<int32_t>(from);
  loadNext(words, next);
  from = at<int8_t>(next);
  return words;
}

template <int Taps, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumByteTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                       int8_t* out) {
  IntVec sums[4] = {nextWords(block), nextWords(block), nextWords(block), nextWords(block)};
  addByteTaps<Taps>(tap, block, sums, sums[0].v);
  INGOT_UNROLL
  for (IntVec& sum : sums) {
    const IntVec first = nextWords(block);
    if constexpr (Rescale::kWords == 1) {
      sum = rescale.shifted(sum).template scale<0>(first);
    } else {
      sum = rescale.apply(sum, {first, nextWords(block)});
    }
  }
  INGOT_UNROLL
  for (int k = 0; k < 2; ++k) {
    __asm__("vqmovnb.s32 %q0, %q0\n vqmovnt.s32 %q0, %q1" : "+&w"(sums[k].v) : "w"(sums[k + 2].v));
    if constexpr (Rescale::kWords == 1) {
      if (rescale.zero != 0)
        __asm__("vqadd.s16 %q0, %q0, %1" : "+w"(sums[k].v) : "r"(int{rescale.zero}));
    }
  }
  __asm__("vqmovnb.s16 %q0, %q0\n vqmovnt.s16 %q0, %q1" : "+&w"(sums[0].v) : "w"(sums[1].v));
  if (rescale.low > -128) {
    __asm__("vmax.s8 %q0, %q0, %q1"
            : "+w"(sums[0].v)
            : "w"(ByteVec::splat(static_cast<int8_t>(rescale.low)).v));
  }
  if (rescale.high < 127) {
    __asm__("vmin.s8 %q0, %q0, %q1"
            : "+w"(sums[0].v)
            : "w"(ByteVec::splat(static_cast<int8_t>(rescale.high)).v));
  }
  __asm__ volatile("vstrb.8 %q0, [%1]" : : "w"(sums[0].v), "r"(out) : "memory");
  return block;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
