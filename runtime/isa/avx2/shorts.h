// Vectors of int16 for AVX2, and their dot-product tile on VPMADDWD.
#pragma once

#include "ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct ShortVec {
  static constexpr int kLanes = 16;
  __m256i v;

  static INGOT_INLINE ShortVec load(const int8_t* from) {
    return {_mm256_cvtepi8_epi16(_mm_loadu_si128(at<__m128i>(from)))};
  }
  static INGOT_INLINE ShortVec load(const int16_t* from) {
    return {_mm256_loadu_si256(at<__m256i>(from))};
  }
  INGOT_INLINE void store(int16_t* to) const { _mm256_storeu_si256(at<__m256i>(to), v); }

  INGOT_INLINE ShortVec operator+(ShortVec other) const { return {_mm256_add_epi16(v, other.v)}; }
  INGOT_INLINE ShortVec operator-(ShortVec other) const { return {_mm256_sub_epi16(v, other.v)}; }
};

// Adds to each pixel's sums the products of two neighbouring inputs with their weights.
template <int Stride, int Pixels, int Vectors>
INGOT_INLINE void addPairs(const int16_t* rows, const ShortVec (&weights)[Vectors],
                           IntVec (&sums)[Pixels][Vectors]) {
  INGOT_UNROLL
  for (int p = 0; p < Pixels; ++p) {
    const __m256i pair = _mm256_set1_epi32(read(at<int32_t>(rows + p * Stride)));
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const __m256i products = _mm256_madd_epi16(pair, weights[v].v);
#if defined(__GNUC__) && !defined(__clang__)
      // Left to itself, GCC copies every sum to another register on each turn.
      __m256i sum = sums[p][v].v;
      __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(products));
      sums[p][v].v = sum;
#else
      sums[p][v].v = _mm256_add_epi32(sums[p][v].v, products);
#endif
    }
  }
}

template <int Pixels, int Width, int Depth, int Stride, int Run, class Step>
INGOT_INLINE void dotShorts(const int16_t* rows, const int16_t* weights, int32_t* sums, Step step) {
  static_assert(Run == 2 && Width % 8 == 0 && Depth % 8 == 0, "no such tile");
  constexpr int kVectors = Width / 8;
  IntVec totals[Pixels][kVectors];
  INGOT_UNROLL
  for (int i = 0; i < Pixels * kVectors; ++i) totals[i / kVectors][i % kVectors] = IntVec::splat(0);
  INGOT_NO_UNROLL
  for (int k = 0; k < Depth; k += 8) {
    step(k);
    INGOT_UNROLL
    for (int i = 0; i < 8; i += 2, rows += 2, weights += 2 * Width) {
      ShortVec held[kVectors];
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) held[v] = ShortVec::load(weights + 16 * v);
      addPairs<Stride>(rows, held, totals);
    }
  }
  INGOT_UNROLL
  for (int i = 0; i < Pixels * kVectors; ++i)
    totals[i / kVectors][i % kVectors].store(sums + 8 * i);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
