// The int8 dot-product tile on SMLAD: two pixels by two channels, or one pixel by two or four.
#pragma once

#include "ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Widens the four weights in register W and adds their products with two words of the panel.
#define INGOT_DSP_WIDEN(W) "sxtb16 r12, " W "\n sxtb16 " W ", " W ", ror #8\n"
#define INGOT_DSP_ADD(SUM, W, EVEN, ODD) \
  "smlad %[" SUM "], r12, " EVEN ", %[" SUM "]\n smlad %[" SUM "], " W ", " ODD ", %[" SUM "]\n"

// Holds int16[Depth / 4][Pixels][4], each four in the order 0, 2, 1, 3 that SXTB16 gives.
template <int Pixels, int Depth>
class Panel {
 public:
  static constexpr bool kOneSpace = true;

  INGOT_INLINE explicit Panel(void* scratch) : words_(at<uint32_t>(scratch)) {}

  INGOT_INLINE int8_t* space(int) const { return at<int8_t>(words_, 2 * Pixels * Depth); }

  INGOT_INLINE void set(int pixel, const int8_t* window) {
    uint32_t* to = words_ + 2 * pixel;
    inRuns([&](auto steps) INGOT_LAMBDA { widen<decltype(steps)::kValue>(window, to); });
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width]) const {
    static_assert(Run == 4 && Pixels * Width <= 4 && Width % 2 == 0, "no such tile");
    INGOT_UNROLL
    for (int c = 0; c < Width; c += 2) {
      __asm__("ldrd %0, %1, [%2], #8" : "=&r"(sums[0][c].v), "=&r"(sums[0][c + 1].v), "+r"(block));
      if constexpr (Pixels == 2) sums[1][c] = sums[0][c], sums[1][c + 1] = sums[0][c + 1];
    }
    const uint32_t* x = words_;
    inRuns([&](auto steps) INGOT_LAMBDA { add<decltype(steps)::kValue>(x, block, sums); });
    return block;
  }

 private:
  // Unrolls no further than keeps a loop within a small flash cache.
  template <class Body>
  static INGOT_INLINE void inRuns(Body body) {
    constexpr int kSteps = Depth / 4, kTurns = divideUp(kSteps, 12), kRun = kSteps / kTurns;
    INGOT_NO_UNROLL
    for (int turn = kSteps / kRun; turn > 0; --turn) body(Int<kRun>{});
    if constexpr (kSteps % kRun != 0) body(Int<kSteps % kRun>{});
  }

  template <int Steps>
  static INGOT_INLINE void widen(const int8_t*& window, uint32_t*& to) {
    uint32_t even, odd;
    __asm__ volatile(
        ".rept %c[steps]\n"
        "ldr %[odd], [%[from]], #4\n"
        "sxtb16 %[even], %[odd]\n"
        "sxtb16 %[odd], %[odd], ror #8\n"
        "strd %[even], %[odd], [%[to]], %[stride]\n"
        ".endr"
        : [from] "+r"(window), [to] "+r"(to), [even] "=&r"(even), [odd] "=&r"(odd)
        : [steps] "n"(Steps), [stride] "n"(8 * Pixels)
        : "memory");
  }

  // These use 13 registers, which leaves one for a frame pointer.
  template <int Steps>
  static INGOT_INLINE void add(const uint32_t*& x, const int8_t*& w, IntVec (&sums)[2][2]) {
    // clang-format off
    __asm__ volatile(
        ".rept %c[steps]\n"
        "ldm %[x]!, {r6, r8, r9, r10}\n"
        "ldrd r11, lr, [%[w]], #8\n"
        INGOT_DSP_WIDEN("r11")
        INGOT_DSP_ADD("a", "r11", "r6", "r8") INGOT_DSP_ADD("c", "r11", "r9", "r10")
        INGOT_DSP_WIDEN("lr")
        INGOT_DSP_ADD("b", "lr", "r6", "r8") INGOT_DSP_ADD("d", "lr", "r9", "r10")
        ".endr"
        : [x] "+r"(x), [w] "+r"(w), [a] "+r"(sums[0][0].v), [b] "+r"(sums[0][1].v),
          [c] "+r"(sums[1][0].v), [d] "+r"(sums[1][1].v)
        : [steps] "n"(Steps)
        : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "memory");
    // clang-format on
  }

  template <int Steps>
  static INGOT_INLINE void add(const uint32_t*& x, const int8_t*& w, IntVec (&sums)[1][4]) {
    // clang-format off
    __asm__ volatile(
        ".rept %c[steps]\n"
        "ldrd r11, lr, [%[x]], #8\n"
        "ldm %[w]!, {r6, r8, r9, r10}\n"
        INGOT_DSP_WIDEN("r6") INGOT_DSP_ADD("a", "r6", "r11", "lr")
        INGOT_DSP_WIDEN("r8") INGOT_DSP_ADD("b", "r8", "r11", "lr")
        INGOT_DSP_WIDEN("r9") INGOT_DSP_ADD("c", "r9", "r11", "lr")
        INGOT_DSP_WIDEN("r10") INGOT_DSP_ADD("d", "r10", "r11", "lr")
        ".endr"
        : [x] "+r"(x), [w] "+r"(w), [a] "+r"(sums[0][0].v), [b] "+r"(sums[0][1].v),
          [c] "+r"(sums[0][2].v), [d] "+r"(sums[0][3].v)
        : [steps] "n"(Steps)
        : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "memory");
    // clang-format on
  }

  template <int Steps>
  static INGOT_INLINE void add(const uint32_t*& x, const int8_t*& w, IntVec (&sums)[1][2]) {
    // clang-format off
    __asm__ volatile(
        ".rept %c[steps]\n"
        "ldrd r11, lr, [%[x]], #8\n"
        "ldrd r8, r10, [%[w]], #8\n"
        INGOT_DSP_WIDEN("r8") INGOT_DSP_ADD("a", "r8", "r11", "lr")
        INGOT_DSP_WIDEN("r10") INGOT_DSP_ADD("b", "r10", "r11", "lr")
        ".endr"
        : [x] "+r"(x), [w] "+r"(w), [a] "+r"(sums[0][0].v), [b] "+r"(sums[0][1].v)
        : [steps] "n"(Steps)
        : "r8", "r10", "r11", "r12", "lr", "memory");
    // clang-format on
  }

  uint32_t* words_;
};

#undef INGOT_DSP_WIDEN
#undef INGOT_DSP_ADD

}  // namespace INGOT_VARIANT
}  // namespace ingot
