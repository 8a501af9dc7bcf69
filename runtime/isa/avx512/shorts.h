// Vectors of int16 for AVX-512, and the sum of two products in each lane.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct ShortVec {
  static constexpr int kLanes = 32;
  __m512i v;

  static INGOT_INLINE ShortVec load(const int8_t* from) {
    return {_mm512_cvtepi8_epi16(_mm256_loadu_si256(at<__m256i>(from)))};
  }
  static INGOT_INLINE ShortVec load(const int16_t* from) { return {_mm512_loadu_si512(from)}; }
  INGOT_INLINE void store(int16_t* to) const { _mm512_storeu_si512(to, v); }

  INGOT_INLINE ShortVec operator+(ShortVec other) const { return {_mm512_add_epi16(v, other.v)}; }
  INGOT_INLINE ShortVec operator-(ShortVec other) const { return {_mm512_sub_epi16(v, other.v)}; }
  template <int Bits>
  INGOT_INLINE ShortVec shiftLeft() const {
    return {_mm512_slli_epi16(v, Bits)};
  }
};

INGOT_INLINE IntVec addPairProducts(IntVec sums, IntVec inputs, ShortVec weights) {
#if !defined(INGOT_HAS_AVX512VNNI)
  return sums + IntVec{_mm512_madd_epi16(inputs.v, weights.v)};
#elif defined(INGOT_TILE_ASM)
  __m512i lanes = sums.v;
  INGOT_TILE_ASM("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(lanes) : "v"(inputs.v), "v"(weights.v));
  return {lanes};
#else
  return {_mm512_dpwssd_epi32(sums.v, inputs.v, weights.v)};
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot

#include "../avx2/pair_tile.h"
