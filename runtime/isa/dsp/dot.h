// The dot-product tile on SMLAD: two pixels by two channels, or one pixel by two or four.
// It takes all registers but r7, the frame pointer, and r9, which platforms reserve. Those that it
// names leave r0 to r5 for its operands, since GCC may insist on low ones.
#pragma once

#include "tile_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// These add the products of register X with the even or the odd two of the four weights in W.
#define INGOT_DSP_EVEN(SUM, W, X, SPARE) "sxtb16 " SPARE ", " W "\n" INGOT_DSP_ADD(SUM, SPARE, X)
#define INGOT_DSP_ODD(SUM, W, X) "sxtb16 " W ", " W ", ror #8\n" INGOT_DSP_ADD(SUM, W, X)

// A step takes four inputs, and SXTB16 widens the even or the odd two. For each run of steps the
// panel holds uint32[steps][Pixels][2]: a step's odd two, then the next step's even two, and at the
// end the first step's. Loaded halfway through a step, they leave a register spare in its first
// half.
template <int Pixels>
struct PlainRuns {
  static constexpr int kExtraBits = 0;

  template <int Steps>
  static INGOT_INLINE void widen(const int16_t*& window, uint32_t*& to) {
    InputPairs pairs = pairsOf(window);
    const uint32_t first = pairs.even;
    INGOT_UNROLL
    for (int step = 1; step <= Steps; ++step) {
      const uint32_t odd = pairs.odd;
      if (step < Steps) pairs = pairsOf(window + 4 * step);
      __asm__ volatile("strd %1, %2, [%0], %3"
                       : "+r"(to)
                       : "r"(odd), "r"(step < Steps ? pairs.even : first), "n"(8 * Pixels)
                       : "memory");
    }
    window += 4 * Steps;
  }

  // clang-format off
  template <int Steps>
  static INGOT_INLINE void widen(const int8_t*& window, uint32_t*& to) {
    uint32_t first, even, odd, bytes;
    __asm__ volatile(
        "ldr %[bytes], [%[from]], #4\n"
        "sxtb16 %[first], %[bytes]\n"
        INGOT_STEPS(
            "sxtb16 %[odd], %[bytes], ror #8\n"
            "ldr %[bytes], [%[from]], #4\n"
            "sxtb16 %[even], %[bytes]\n"
            "strd %[odd], %[even], [%[to]], %[stride]\n")
        "sxtb16 %[odd], %[bytes], ror #8\n"
        "strd %[odd], %[first], [%[to]], %[stride]"
        : [from] "+r"(window), [to] "+r"(to), [first] "=&r"(first), [even] "=&r"(even),
          [odd] "=&r"(odd), [bytes] "=&r"(bytes)
        : [steps] "n"(Steps - 1), [stride] "n"(8 * Pixels)
        : "memory");
  }

  template <int Steps, int Width>
  static INGOT_INLINE void add(const uint32_t*& inputs, const int8_t*& weights,
                               IntVec (&sums)[Pixels][Width]) {
    INGOT_IN("r0", const uint32_t* x) = inputs;
    INGOT_IN("r1", const int8_t* w) = weights;
    INGOT_IN("r2", int32_t a) = sums[0][0].v;
    INGOT_IN("r3", int32_t b) = sums[0][1].v;
    if constexpr (Pixels * Width == 2) {
      __asm__ volatile(
          "ldr lr, [%[x], #8 * %c[steps] - 4]\n"
          INGOT_STEPS(
              "ldrd r8, r10, [%[w]], #8\n"
              INGOT_DSP_EVEN("a", "r8", "lr", "r12") INGOT_DSP_EVEN("b", "r10", "lr", "r12")
              "ldrd r12, lr, [%[x]], #8\n"
              INGOT_DSP_ODD("a", "r8", "r12") INGOT_DSP_ODD("b", "r10", "r12"))
          : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b)
          : [steps] "n"(Steps)
          : "r8", "r10", "r12", "lr", "memory");
    } else {
      INGOT_IN("r4", int32_t c) = sums[Pixels - 1][Width - 2].v;
      INGOT_IN("r5", int32_t d) = sums[Pixels - 1][Width - 1].v;
      if constexpr (Pixels == 1) {
        __asm__ volatile(
            "ldr lr, [%[x], #8 * %c[steps] - 4]\n"
            INGOT_STEPS(
                "ldm %[w]!, {r6, r8, r10, r11}\n"
                INGOT_DSP_EVEN("a", "r6", "lr", "r12") INGOT_DSP_EVEN("b", "r8", "lr", "r12")
                INGOT_DSP_EVEN("c", "r10", "lr", "r12") INGOT_DSP_EVEN("d", "r11", "lr", "r12")
                "ldrd r12, lr, [%[x]], #8\n"
                INGOT_DSP_ODD("a", "r6", "r12") INGOT_DSP_ODD("b", "r8", "r12")
                INGOT_DSP_ODD("c", "r10", "r12") INGOT_DSP_ODD("d", "r11", "r12"))
            : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d)
            : [steps] "n"(Steps)
            : "r6", "r8", "r10", "r11", "r12", "lr", "memory");
      } else {
        __asm__ volatile(
            "ldr r8, [%[x], #16 * %c[steps] - 12]\n"
            "ldr r11, [%[x], #16 * %c[steps] - 4]\n"
            INGOT_STEPS(
                "ldrd r12, lr, [%[w]], #8\n"
                INGOT_DSP_EVEN("a", "r12", "r8", "r6") INGOT_DSP_ADD("c", "r6", "r11")
                INGOT_DSP_EVEN("b", "lr", "r8", "r6") INGOT_DSP_ADD("d", "r6", "r11")
                "ldm %[x]!, {r6, r8, r10, r11}\n"
                INGOT_DSP_ODD("a", "r12", "r6") INGOT_DSP_ADD("c", "r12", "r10")
                INGOT_DSP_ODD("b", "lr", "r6") INGOT_DSP_ADD("d", "lr", "r10"))
            : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d)
            : [steps] "n"(Steps)
            : "r6", "r8", "r10", "r11", "r12", "lr", "memory");
      }
      sums[Pixels - 1][Width - 2].v = c, sums[Pixels - 1][Width - 1].v = d;
    }
    inputs = x, weights = w, sums[0][0].v = a, sums[0][1].v = b;
  }
  // clang-format on
};

template <int Pixels, int Depth, class T>
using Panel = StepPanel<PlainRuns<Pixels>, Pixels, Depth, T>;

#undef INGOT_DSP_EVEN
#undef INGOT_DSP_ODD

}  // namespace INGOT_VARIANT
}  // namespace ingot
