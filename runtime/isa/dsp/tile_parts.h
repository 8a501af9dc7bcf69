// What the tiles on SMLAD share.
#pragma once

#include "../../assembly.h"
#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Adds both products of the halves of two registers.
#define INGOT_DSP_ADD(SUM, W, X) "smlad %[" SUM "], " W ", " X ", %[" SUM "]\n"

// Calls body(Int<steps>) until all are taken. Unrolls no further than keeps a loop within a small
// flash cache.
template <int Steps, int MostUnrolled = 12, class Body>
INGOT_INLINE void inRuns(Body body) {
  constexpr int kTurns = divideUp(Steps, MostUnrolled);
  // One more turn is worth it where it leaves no rest, which would be more code.
  constexpr int kRun = Steps / (kTurns + (Steps % kTurns != 0 && Steps % (kTurns + 1) == 0));
  INGOT_NO_UNROLL
  for (int turn = Steps / kRun; turn > 0; --turn) body(Int<kRun>{});
  if constexpr (Steps % kRun != 0) body(Int<Steps % kRun>{});
}

// Starts each pixel's sums, and moves past the biases.
template <int Pixels, int Width>
INGOT_INLINE void loadBiases(const int8_t*& block, IntVec (&sums)[Pixels][Width]) {
  INGOT_UNROLL
  for (int c = 0; c < Width; c += 2) {
    if constexpr (Pixels == 2) {
      __asm__ volatile("ldrd %0, %1, [%2]"
                       : "=&r"(sums[1][c].v), "=&r"(sums[1][c + 1].v)
                       : "r"(block));
    }
    loadTwo(block, sums[0][c], sums[0][c + 1]);
  }
}

// A panel with two words for each pixel and step of four inputs. Runs::widen writes those of a run
// of steps, and Runs::add takes them into sums that are 2^Runs::kExtraBits times too large.
template <class Runs, int Pixels, int Depth, class T>
class StepPanel {
 public:
  static constexpr bool kOneSpace = true;

  INGOT_INLINE explicit StepPanel(void* scratch) : words_(at<uint32_t>(scratch)) {}

  INGOT_INLINE T* space(int) const { return at<T>(words_, 2 * Pixels * Depth); }

  INGOT_INLINE void set(int pixel, const T* window) {
    uint32_t* to = words_ + 2 * pixel;
    inRuns<Depth / 4>([&](auto steps) INGOT_LAMBDA {
      Runs::template widen<decltype(steps)::kValue>(window, to);
    });
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width]) const {
    static_assert(Run == 4 && Pixels * Width <= 4 && Width % 2 == 0, "no such tile");
    loadBiases(block, sums);
    const uint32_t* x = words_;
    inRuns<Depth / 4>([&](auto steps) INGOT_LAMBDA {
      Runs::template add<decltype(steps)::kValue>(x, block, sums);
    });
    INGOT_UNROLL
    for (int i = 0; i < Pixels * Width; ++i) sums[i / Width][i % Width].v >>= Runs::kExtraBits;
    return block;
  }

 private:
  uint32_t* words_;
};

// Four inputs as int16: the first and third in one word, and the others in another.
struct InputPairs {
  uint32_t even, odd;
};

INGOT_INLINE InputPairs pairsOf(const int8_t* from) {
  InputPairs pairs;
  __asm__("sxtb16 %0, %2\n sxtb16 %1, %2, ror #8"
          : "=&r"(pairs.even), "=r"(pairs.odd)
          : "r"(ByteVec::load(from).v));
  return pairs;
}

INGOT_INLINE InputPairs pairsOf(const int16_t* from) {
  InputPairs pairs;
  __asm__("pkhbt %0, %2, %3, lsl #16\n pkhtb %1, %3, %2, asr #16"
          : "=&r"(pairs.even), "=r"(pairs.odd)
          : "r"(ByteVec::load(at<int8_t>(from)).v), "r"(ByteVec::load(at<int8_t>(from + 2)).v));
  return pairs;
}

INGOT_INLINE int32_t addHalves(int32_t sum, uint32_t pair) {
  __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(pair), "r"(0x00010001));
  return sum;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
