// Vectors of int16 for AVX2, and the sum of two products in each lane.
#pragma once

#include "../ints.h"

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
  template <int Bits>
  INGOT_INLINE ShortVec shiftLeft() const {
    return {_mm256_slli_epi16(v, Bits)};
  }
};

INGOT_INLINE IntVec addPairProducts(IntVec sums, IntVec inputs, ShortVec weights) {
  __m256i lanes = sums.v;
#if defined(INGOT_TILE_ASM)
#if defined(INGOT_HAS_AVXVNNI)
  INGOT_TILE_ASM("%{vex%} vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+x"(lanes) : "x"(inputs.v),
                 "x"(weights.v));
#else
  INGOT_TILE_ASM("vpaddd %1, %0, %0" : "+x"(lanes) : "x"(_mm256_madd_epi16(inputs.v, weights.v)));
#endif
  return {lanes};
#elif defined(INGOT_HAS_AVXVNNI)
  return {_mm256_dpwssd_avx_epi32(lanes, inputs.v, weights.v)};
#else
  return {_mm256_add_epi32(lanes, _mm256_madd_epi16(inputs.v, weights.v))};
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot

#include "pair_tile.h"
