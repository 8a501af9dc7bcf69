// Products with weights in runs of eight, so that a vector holds two channels. That is SMMLA's
// order, and the one that a file for any AArch64 processor has.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

#if defined(INGOT_HAS_I8MM)

// A vector of sums is two channels of two pixels.
template <int Depth, int Pixels, int Vectors>
INGOT_INLINE void addOctets(const int8_t* const (&windows)[Pixels], const int8_t* weights,
                            IntVec (&sums)[Pixels][Vectors]) {
  constexpr int kPairs = divideUp(Pixels, 2), kColumns = 2 * Vectors;
  int32x4_t squares[kPairs][kColumns];
  INGOT_UNROLL
  for (int i = 0; i < kPairs * kColumns; ++i) {
    const int32x4_t biases = sums[0][i % kColumns / 2].v;
    const int32x2_t two = i % 2 == 0 ? vget_low_s32(biases) : vget_high_s32(biases);
    squares[i / kColumns][i % kColumns] = vcombine_s32(two, two);
  }
  INGOT_NO_UNROLL
  for (int k = 0; k < Depth; k += 8) {
    int8x16_t x[kPairs];
    INGOT_UNROLL
    for (int i = 0; i < kPairs; ++i)
      x[i] = vcombine_s8(vld1_s8(windows[2 * i] + k),
                         vld1_s8(windows[lesser(2 * i + 1, Pixels - 1)] + k));
    INGOT_UNROLL
    for (int c = 0; c < kColumns; ++c, weights += 16) {
      const int8x16_t w = vld1q_s8(weights);
      INGOT_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        int32x4_t square = squares[i][c];
#if defined(INGOT_TILE_ASM)
        __asm__ volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(square) : "w"(x[i]), "w"(w));
#else
        square = vmmlaq_s32(square, x[i], w);
#endif
        squares[i][c] = square;
      }
    }
  }
  INGOT_UNROLL
  for (int i = 0; i < Pixels * Vectors; ++i) {
    const int p = i / Vectors, v = i % Vectors;
    const int64x2_t left = vreinterpretq_s64_s32(squares[p / 2][2 * v]);
    const int64x2_t right = vreinterpretq_s64_s32(squares[p / 2][2 * v + 1]);
    sums[p][v].v =
        vreinterpretq_s32_s64(p % 2 == 0 ? vzip1q_s64(left, right) : vzip2q_s64(left, right));
  }
}

#else

INGOT_INLINE int8x16_t nextEightTwice(const int8_t*& from) {
#if defined(INGOT_TILE_ASM) && defined(__aarch64__)
  // GCC would load all pixels ahead, into the sums' registers, and duplicate them in a second step.
  int8x16_t x;
  __asm__ volatile("ld1r {%0.2d}, [%1], #8" : "=w"(x), "+r"(from) : "m"(*at<int8_t[8]>(from)));
  return x;
#else
  const int8x8_t x = vld1_s8(from);
  from += 8;
  return vcombine_s8(x, x);
#endif
}

// The sums of four channels, each spread over several lanes.
class SpreadSums {
 public:
#if defined(INGOT_HAS_DOTPROD)
  static constexpr int kRegisters = 2;

  INGOT_INLINE void start(IntVec biases) {
    parts_[0] = vzip1q_s32(biases.v, vdupq_n_s32(0));
    parts_[1] = vzip2q_s32(biases.v, vdupq_n_s32(0));
  }
  INGOT_INLINE void add(int half, int8x16_t x, int8x16_t w) {
    int32x4_t part = parts_[half];
#if defined(INGOT_TILE_ASM)
    __asm__ volatile("sdot %0.4s, %1.16b, %2.16b" : "+w"(part) : "w"(x), "w"(w));
#else
    part = vdotq_s32(part, x, w);
#endif
    parts_[half] = part;
  }
  INGOT_INLINE IntVec finish(IntVec) const { return {vpaddq_s32(parts_[0], parts_[1])}; }
#else
  static constexpr int kRegisters = 4;

  INGOT_INLINE void start(IntVec) {
    INGOT_UNROLL
    for (int32x4_t& part : parts_) part = vdupq_n_s32(0);
  }
  INGOT_INLINE void add(int half, int8x16_t x, int8x16_t w) {
    parts_[2 * half] = vpadalq_s16(parts_[2 * half], vmull_s8(vget_low_s8(x), vget_low_s8(w)));
    parts_[2 * half + 1] = vpadalq_s16(parts_[2 * half + 1], vmull_high_s8(x, w));
  }
  INGOT_INLINE IntVec finish(IntVec biases) const {
    return biases +
           IntVec{vpaddq_s32(vpaddq_s32(parts_[0], parts_[1]), vpaddq_s32(parts_[2], parts_[3]))};
  }
#endif

 private:
  int32x4_t parts_[kRegisters];
};

// It takes as many channels at a time as fit the registers.
template <int Depth, int First = 0, int Pixels, int Vectors>
INGOT_INLINE void addOctets(const int8_t* const (&windows)[Pixels], const int8_t* weights,
                            IntVec (&sums)[Pixels][Vectors]) {
  constexpr int kCount = lesser(greater(24 / Pixels / SpreadSums::kRegisters, 1), Vectors - First);
  SpreadSums spread[Pixels][kCount];
  INGOT_UNROLL
  for (int i = 0; i < Pixels * kCount; ++i)
    spread[i / kCount][i % kCount].start(sums[0][First + i % kCount]);
  const int8_t *row = weights + 32 * First, *next[Pixels];
  INGOT_UNROLL
  for (int p = 0; p < Pixels; ++p) next[p] = windows[p];
  INGOT_NO_UNROLL
  for (int k = 0; k < Depth; k += 8, row += 32 * Vectors) {
    int8x16_t w[2 * kCount];
    INGOT_UNROLL
    for (int c = 0; c < 2 * kCount; ++c) w[c] = vld1q_s8(row + 16 * c);
    INGOT_UNROLL
    for (int p = 0; p < Pixels; ++p) {
      const int8x16_t x = nextEightTwice(next[p]);
      INGOT_UNROLL
      for (int c = 0; c < 2 * kCount; ++c) spread[p][c / 2].add(c % 2, x, w[c]);
    }
  }
  INGOT_UNROLL
  for (int i = 0; i < Pixels * kCount; ++i) {
    IntVec& sum = sums[i / kCount][First + i % kCount];
    sum = spread[i / kCount][i % kCount].finish(sum);
  }
  if constexpr (First + kCount < Vectors) addOctets<Depth, First + kCount>(windows, weights, sums);
}

#endif

}  // namespace INGOT_VARIANT
}  // namespace ingot
