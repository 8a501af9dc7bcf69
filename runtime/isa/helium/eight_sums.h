// The dot-product tiles with eight sums, which take all the even registers. That leaves r1, r3, r5
// and r11 for their operands, beside the frame pointer and the platform's register.
#pragma once

#include "../../assembly.h"
#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// clang-format off
#define INGOT_MVE_LOAD(TO, FROM, STEP) "vldrb.8 %q[" TO "], [%[" FROM "]], " STEP "\n"
#define INGOT_MVE_ADD(SUM, X) "vmladava.s8 " SUM ", %q[" X "], %q[v]\n"
#define INGOT_MVE_NEXT(SUM, X) INGOT_MVE_LOAD("v", "w", "#16") INGOT_MVE_ADD(SUM, X)
// Loads and products alternate as far as they can, so that they overlap.
#define INGOT_MVE_TWO_PIXELS(STEP) \
  INGOT_MVE_LOAD("a", "x", STEP) INGOT_MVE_NEXT("r0", "a") \
  INGOT_MVE_LOAD("b", "y", STEP) INGOT_MVE_ADD("r8", "b") \
  INGOT_MVE_NEXT("r2", "a") INGOT_MVE_ADD("r10", "b") \
  INGOT_MVE_NEXT("r4", "a") INGOT_MVE_ADD("r12", "b") \
  INGOT_MVE_NEXT("r6", "a") INGOT_MVE_ADD("lr", "b")
#define INGOT_MVE_CHANNELS(X) \
  INGOT_MVE_NEXT("r0", X) INGOT_MVE_NEXT("r2", X) INGOT_MVE_NEXT("r4", X) INGOT_MVE_NEXT("r6", X) \
  INGOT_MVE_NEXT("r8", X) INGOT_MVE_NEXT("r10", X) INGOT_MVE_NEXT("r12", X) INGOT_MVE_NEXT("lr", X)
#define INGOT_MVE_ONE_PIXEL(STEP) INGOT_MVE_LOAD("a", "x", STEP) INGOT_MVE_CHANNELS("a")
#define INGOT_MVE_LOOP(STEP) \
  "movw %[n], %[turns]\n 1:\n" INGOT_REPEAT("%c[run]", STEP("#16")) "subs %[n], #1\n bne 1b\n"
// The last step of a short window also moves its pointer back.
#define INGOT_MVE_REST(STEP) INGOT_STEPS(STEP("#16")) STEP("%[last]")
#define INGOT_MVE_GATHER \
  "vmov %q[a][2], %q[a][0], r0, r4\n vmov %q[a][3], %q[a][1], r2, r6\n" \
  "vmov %q[b][2], %q[b][0], r8, r12\n vmov %q[b][3], %q[b][1], r10, lr"
#define INGOT_MVE_TWO_BIASES "ldm %[w], {r0, r2, r4, r6}\n ldm %[w]!, {r8, r10, r12, lr}\n"
#define INGOT_MVE_BIASES "ldm %[w]!, {r0, r2, r4, r6, r8, r10, r12, lr}\n"
#define INGOT_MVE_HELD INGOT_MVE_CHANNELS("h0") INGOT_MVE_CHANNELS("h1") INGOT_MVE_CHANNELS("h2")
#define INGOT_MVE_VECTORS [w] "+r"(w), [a] "=&w"(a.v), [b] "=&w"(b.v), [v] "=&w"(v)
#define INGOT_MVE_COUNTS [turns] "n"(kTurns), [run] "n"(kRun), [steps] "n"(kRest), [last] "n"(kLast)
#define INGOT_MVE_SUMS "r0", "r2", "r4", "r6", "r8", "r10", "r12", "lr", "cc", "memory"

// Steps of 16 inputs: turns of a loop, a rest, and a last one. The windows' pointers end as they were.
template <int Steps>
struct EightSums {
  static constexpr int kRun = 8, kTurns = Steps > 13 ? (Steps - 1) / kRun : 0;
  static constexpr int kRest = Steps - 1 - kTurns * kRun, kLast = Steps <= 8 ? 16 - 16 * Steps : 16;
  static constexpr int kMoved = 16 * (Steps - 1) + kLast;

  static INGOT_INLINE void ofTwoPixels(const int8_t*& first, const int8_t*& second,
                                       const int8_t*& block, IntVec& a, IntVec& b) {
    INGOT_IN("r1", const int8_t* x) = first;
    INGOT_IN("r3", const int8_t* y) = second;
    INGOT_IN("r5", const int8_t* w) = block;
    HeliumWords v;
    if constexpr (kTurns > 0) {
      INGOT_IN("r11", int n);
      __asm__ volatile(INGOT_MVE_TWO_BIASES INGOT_MVE_LOOP(INGOT_MVE_TWO_PIXELS)
                       INGOT_MVE_REST(INGOT_MVE_TWO_PIXELS) INGOT_MVE_GATHER
                       : [x] "+r"(x), [y] "+r"(y), [n] "=&r"(n), INGOT_MVE_VECTORS
                       : INGOT_MVE_COUNTS : INGOT_MVE_SUMS);
    } else {
      __asm__ volatile(INGOT_MVE_TWO_BIASES INGOT_MVE_REST(INGOT_MVE_TWO_PIXELS) INGOT_MVE_GATHER
                       : [x] "+r"(x), [y] "+r"(y), INGOT_MVE_VECTORS
                       : INGOT_MVE_COUNTS : INGOT_MVE_SUMS);
    }
    first = x - kMoved, second = y - kMoved, block = w;
  }

  // With `Held`, three more vectors come first, which stay in registers from block to block.
  template <bool Held>
  static INGOT_INLINE void ofOnePixel(const ByteVec (&held)[3], const int8_t*& window,
                                      const int8_t*& block, IntVec& a, IntVec& b) {
    INGOT_IN("r1", const int8_t* x) = window;
    INGOT_IN("r5", const int8_t* w) = block;
    HeliumWords v;
    if constexpr (Held) {
      INGOT_IN("r3", int n);
      __asm__ volatile(INGOT_MVE_BIASES INGOT_MVE_HELD
                       ".if %c[turns]\n" INGOT_MVE_LOOP(INGOT_MVE_ONE_PIXEL) ".endif\n"
                       INGOT_MVE_REST(INGOT_MVE_ONE_PIXEL) INGOT_MVE_GATHER
                       : [x] "+r"(x), [n] "=&r"(n), INGOT_MVE_VECTORS
                       : [h0] "w"(held[0].v), [h1] "w"(held[1].v), [h2] "w"(held[2].v), INGOT_MVE_COUNTS
                       : INGOT_MVE_SUMS);
    } else {
      __asm__ volatile(INGOT_MVE_BIASES INGOT_MVE_REST(INGOT_MVE_ONE_PIXEL) INGOT_MVE_GATHER
                       : [x] "+r"(x), INGOT_MVE_VECTORS
                       : INGOT_MVE_COUNTS : INGOT_MVE_SUMS);
    }
    window = x - kMoved, block = w;
  }
};
// clang-format on

}  // namespace INGOT_VARIANT
}  // namespace ingot
