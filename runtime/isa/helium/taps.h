// The int8 depthwise tile on Helium: eight channels, the even and the odd ones summed apart.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Taps, int Index = 0, class Tap>
INGOT_INLINE void addTaps(Tap tap, const int8_t*& block, IntVec& evens, IntVec& odds) {
  constexpr int kNear =
      Tap::offset(Index) < 128 ? Tap::offset(Index) : 0;  // The reach of a widening load.
  HeliumWords x, weights, product;
  // Where VLD2 left them; otherwise GCC moves them about.
  register HeliumWords even __asm__("q0") = evens.v, odd __asm__("q1") = odds.v;
  __asm__ volatile(
      "vldrb.s16 %q[x], [%[from], %[near]]\n"
      "vldrh.16 %q[weights], [%[w]], #16\n"
      "vmullb.s16 %q[product], %q[x], %q[weights]\n"
      "vadd.i32 %q[even], %q[even], %q[product]\n"
      "vmullt.s16 %q[product], %q[x], %q[weights]\n"
      "vadd.i32 %q[odd], %q[odd], %q[product]"
      : [even] "+w"(even), [odd] "+w"(odd), [w] "+r"(block), [x] "=&w"(x), [weights] "=&w"(weights),
        [product] "=&w"(product)
      : [from] "l"(tap(Index) - kNear), [near] "n"(kNear)
      : "memory");
  evens.v = even, odds.v = odd;
  if constexpr (Index + 1 < Taps) addTaps<Taps, Index + 1>(tap, block, evens, odds);
}

// Eight int32, the even and the odd ones apart. VLD2 fills two neighbouring registers.
INGOT_INLINE void loadApart(const int8_t*& from, IntVec (&halves)[2]) {
  register HeliumWords even __asm__("q2"), odd __asm__("q3");
  __asm__ volatile("vld20.32 {q2, q3}, [%2]\n vld21.32 {q2, q3}, [%2]!"
                   : "=w"(even), "=w"(odd), "+r"(from));
  halves[0].v = even, halves[1].v = odd;
}

// Gives the eight results in the low bytes of int16 lanes.
INGOT_INLINE IntVec rescaledAndPacked(IntVec evens, IntVec odds, const int8_t*& multipliers,
                                      int zero) {
  __asm__ volatile(
      "vld20.32 {q2, q3}, [%[w]]\n"
      "vld21.32 {q2, q3}, [%[w]]!\n"
      "vrmulh.s32 %q[even], %q[even], q2\n"
      "vrmulh.s32 %q[odd], %q[odd], q3\n"
      "vqmovnb.s32 %q[even], %q[even]\n"
      "vqmovnt.s32 %q[even], %q[odd]\n"
      "vqadd.s16 %q[even], %q[even], %q[zero]\n"
      "vqmovnb.s16 %q[even], %q[even]"
      : [even] "+&w"(evens.v), [odd] "+&w"(odds.v), [w] "+r"(multipliers)
      : [zero] "w"(IntVec::splat(static_cast<int32_t>((zero & 0xFFFF) * 0x10001u)).v)
      : "q2", "q3");
  return evens;
}

template <int Taps, int Width, int Run, class Rescale, class Tap>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale,
                                   int8_t* out) {
  static_assert(Width == 8 && Run == 1, "no such tile");
  IntVec evens, odds;
  {
    register HeliumWords even __asm__("q0"), odd __asm__("q1");
    __asm__ volatile("vld20.32 {q0, q1}, [%2]\n vld21.32 {q0, q1}, [%2]!"
                     : "=w"(even), "=w"(odd), "+r"(block));
    evens.v = even, odds.v = odd;
  }
  addTaps<Taps>(tap, block, evens, odds);
  if constexpr (Rescale::kWords == 1) {
    evens = rescaledAndPacked(rescale.shifted(evens), rescale.shifted(odds), block, rescale.zero);
  } else {
    IntVec words[2][2];
    loadApart(block, words[0]);
    loadApart(block, words[1]);
    evens = rescale.apply(evens, {words[0][0], words[1][0]});
    odds = rescale.apply(odds, {words[0][1], words[1][1]});
    __asm__("vqmovnb.s32 %q0, %q0\n vqmovnt.s32 %q0, %q1\n vqmovnb.s16 %q0, %q0"
            : "+&w"(evens.v)
            : "w"(odds.v));
  }
  if (rescale.low > -128 || rescale.high < 127) {
    __asm__("vmax.s8 %q0, %q0, %q1\n vmin.s8 %q0, %q0, %q2"
            : "+&w"(evens.v)
            : "w"(ByteVec::splat(static_cast<int8_t>(rescale.low)).v),
              "w"(ByteVec::splat(static_cast<int8_t>(rescale.high)).v));
  }
  __asm__ volatile("vstrb.16 %q0, [%1]" : : "w"(evens.v), "l"(out) : "memory");
  return block;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
