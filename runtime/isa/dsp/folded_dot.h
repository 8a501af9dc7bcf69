// The dot-product tile for folded weights on SMLAD, with the tiles and the registers of dot.h.
#pragma once

#include "tile_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Adds the products of the four weights in W, which it overwrites.
#define INGOT_DSP_FOLDED(SUM, W, X, Y) \
  INGOT_DSP_ADD(SUM, W, X) "sxtb16 " W ", " W "\n" INGOT_DSP_ADD(SUM, W, Y)

// The panel holds uint32[Depth / 4][Pixels][2]: two x, and then two 256 * y + 127 - x.
template <int Pixels>
struct FoldedRuns {
  static constexpr int kExtraBits = 8;

  // clang-format off
  template <int Steps>
  static INGOT_INLINE void widen(const int8_t*& window, uint32_t*& to) {
    uint32_t x, y;
    __asm__ volatile(
        INGOT_STEPS(
            "ldr %[y], [%[from]], #4\n"
            "sxtb16 %[x], %[y]\n"
            "eor %[y], %[y], #0x007F007F\n"
            "strd %[x], %[y], [%[to]], %[stride]\n")
        : [from] "+r"(window), [to] "+r"(to), [x] "=&r"(x), [y] "=&r"(y)
        : [steps] "n"(Steps), [stride] "n"(8 * Pixels)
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
          INGOT_STEPS(
              "ldrd r8, r10, [%[w]], #8\n"
              "ldrd r12, lr, [%[x]], #8\n"
              INGOT_DSP_FOLDED("a", "r8", "r12", "lr") INGOT_DSP_FOLDED("b", "r10", "r12", "lr"))
          : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b)
          : [steps] "n"(Steps)
          : "r8", "r10", "r12", "lr", "memory");
    } else {
      INGOT_IN("r4", int32_t c) = sums[Pixels - 1][Width - 2].v;
      INGOT_IN("r5", int32_t d) = sums[Pixels - 1][Width - 1].v;
      if constexpr (Pixels == 1) {
        __asm__ volatile(
            INGOT_STEPS(
                "ldm %[w]!, {r6, r8, r10, r11}\n"
                "ldrd r12, lr, [%[x]], #8\n"
                INGOT_DSP_FOLDED("a", "r6", "r12", "lr") INGOT_DSP_FOLDED("b", "r8", "r12", "lr")
                INGOT_DSP_FOLDED("c", "r10", "r12", "lr") INGOT_DSP_FOLDED("d", "r11", "r12", "lr"))
            : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d)
            : [steps] "n"(Steps)
            : "r6", "r8", "r10", "r11", "r12", "lr", "memory");
      } else {
        __asm__ volatile(
            INGOT_STEPS(
                "ldrd r12, lr, [%[w]], #8\n"
                "ldm %[x]!, {r6, r8, r10, r11}\n"
                INGOT_DSP_ADD("c", "r12", "r10") INGOT_DSP_FOLDED("a", "r12", "r6", "r8")
                INGOT_DSP_ADD("c", "r12", "r11")
                INGOT_DSP_ADD("d", "lr", "r10") INGOT_DSP_FOLDED("b", "lr", "r6", "r8")
                INGOT_DSP_ADD("d", "lr", "r11"))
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
using FoldedPanel = StepPanel<FoldedRuns<Pixels>, Pixels, Depth, T>;

#undef INGOT_DSP_FOLDED

}  // namespace INGOT_VARIANT
}  // namespace ingot
