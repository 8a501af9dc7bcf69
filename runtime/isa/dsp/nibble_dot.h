// The dot-product tile for weights of four bits on SMLAD: one or two pixels by two channels. A mask
// takes two codes out of a word where dot.h widens two bytes, so a product costs no more.
#pragma once

#include "tile_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The codes of W from bit BIT of each half, into r6. The mask is in r11.
#define INGOT_DSP_CODES(W, BIT) "and r6, r11, " W ", ror #" BIT "\n"
// The four products of one pair of inputs in each pixel.
#define INGOT_DSP_PAIR(BIT)                                                                     \
  "ldrd r8, r10, [%[x]], #8\n" INGOT_DSP_CODES("r12", BIT) INGOT_DSP_ADD("a", "r6", "r8")       \
      INGOT_DSP_ADD("c", "r6", "r10") INGOT_DSP_CODES("lr", BIT) INGOT_DSP_ADD("b", "r6", "r8") \
          INGOT_DSP_ADD("d", "r6", "r10")
#define INGOT_DSP_SINGLE(X, BIT) \
  INGOT_DSP_CODES("r12", BIT)    \
  INGOT_DSP_ADD("a", "r6", X) INGOT_DSP_CODES("lr", BIT) INGOT_DSP_ADD("b", "r6", X)

// The panel holds uint32[Depth / 2][Pixels]: of each four inputs the even two, then the odd two.
template <int Pixels, int Depth, class T>
class NibblePanel {
 public:
  static constexpr bool kOneSpace = true;

  INGOT_INLINE explicit NibblePanel(void* scratch) : words_(at<uint32_t>(scratch)) {}

  INGOT_INLINE T* space(int) const { return at<T>(words_, 2 * Pixels * Depth); }

  INGOT_INLINE int32_t set(int pixel, const T* window) {
    uint32_t* to = words_ + pixel;
    int32_t sum = 0;
    INGOT_NO_UNROLL
    for (const T* end = window + Depth; window != end; window += 8, to += 4 * Pixels) {
      INGOT_UNROLL
      for (int i = 0; i < 2; ++i) {
        const InputPairs pairs = pairsOf(window + 4 * i);
        write(to + 2 * i * Pixels, pairs.even);
        write(to + (2 * i + 1) * Pixels, pairs.odd);
        sum = addHalves(addHalves(sum, pairs.even), pairs.odd);
      }
    }
    return sum;
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width]) const {
    static_assert(Run == 8 && Width == 2, "no such tile");
    loadBiases(block, sums);
    const uint32_t* x = words_;
    inRuns<Depth / 8, 12 / Pixels>(
        [&](auto steps) INGOT_LAMBDA { add<decltype(steps)::kValue>(x, block, sums); });
    return block;
  }

 private:
  // clang-format off
  template <int Steps>
  static INGOT_INLINE void add(const uint32_t*& inputs, const int8_t*& weights,
                               IntVec (&sums)[Pixels][2]) {
    INGOT_IN("r0", const uint32_t* x) = inputs;
    INGOT_IN("r1", const int8_t* w) = weights;
    INGOT_IN("r2", int32_t a) = sums[0][0].v;
    INGOT_IN("r3", int32_t b) = sums[0][1].v;
    if constexpr (Pixels == 1) {
      __asm__ volatile(
          "mov r11, #0x000F000F\n"
          INGOT_STEPS(
              "ldrd r12, lr, [%[w]], #8\n"
              "ldm %[x]!, {r4, r5, r8, r10}\n"
              "and r6, r11, r12\n" INGOT_DSP_ADD("a", "r6", "r4")
              "and r6, r11, lr\n" INGOT_DSP_ADD("b", "r6", "r4")
              INGOT_DSP_SINGLE("r5", "8") INGOT_DSP_SINGLE("r8", "4") INGOT_DSP_SINGLE("r10", "12"))
          : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b)
          : [steps] "n"(Steps)
          : "r4", "r5", "r6", "r8", "r10", "r11", "r12", "lr", "memory");
    } else {
      INGOT_IN("r4", int32_t c) = sums[1][0].v;
      INGOT_IN("r5", int32_t d) = sums[1][1].v;
      __asm__ volatile(
          "mov r11, #0x000F000F\n"
          INGOT_STEPS(
              "ldrd r12, lr, [%[w]], #8\n"
              "ldrd r8, r10, [%[x]], #8\n"
              "and r6, r11, r12\n" INGOT_DSP_ADD("a", "r6", "r8") INGOT_DSP_ADD("c", "r6", "r10")
              "and r6, r11, lr\n" INGOT_DSP_ADD("b", "r6", "r8") INGOT_DSP_ADD("d", "r6", "r10")
              INGOT_DSP_PAIR("8") INGOT_DSP_PAIR("4") INGOT_DSP_PAIR("12"))
          : [x] "+r"(x), [w] "+r"(w), [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d)
          : [steps] "n"(Steps)
          : "r6", "r8", "r10", "r11", "r12", "lr", "memory");
      sums[1][0].v = c, sums[1][1].v = d;
    }
    inputs = x, weights = w, sums[0][0].v = a, sums[0][1].v = b;
  }
  // clang-format on

  uint32_t* words_;
};

#undef INGOT_DSP_CODES
#undef INGOT_DSP_PAIR
#undef INGOT_DSP_SINGLE

}  // namespace INGOT_VARIANT
}  // namespace ingot
