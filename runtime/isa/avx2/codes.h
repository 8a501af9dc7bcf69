// Packed codes for AVX2.
#pragma once

#include "../quads.h"
#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

using Codes = IntVec;

INGOT_INLINE Codes loadCodes(const uint8_t* from) { return IntVec::load(at<int32_t>(from)); }

template <int Shift>
INGOT_INLINE __m256i shiftedDown(Codes codes) {
  return Shift == 0 ? codes.v : _mm256_srli_epi32(codes.v, Shift);
}

template <int Bits, int Shift>
INGOT_INLINE Vec codeAt(Codes codes) {
  const __m256i mask = _mm256_set1_epi32((1 << Bits) - 1);
  return {_mm256_cvtepi32_ps(_mm256_and_si256(shiftedDown<Shift>(codes), mask))};
}

template <int Shift>
INGOT_INLINE Vec levelAt(Codes codes, const float* levels) {
  const auto among = [&](const float* eight) INGOT_LAMBDA {
    return _mm256_permutevar8x32_ps(load(eight).lanes, shiftedDown<Shift>(codes));
  };
  const __m256 isHigh = _mm256_castsi256_ps(_mm256_slli_epi32(codes.v, 28 - Shift));
  return {_mm256_blendv_ps(among(levels), among(levels + 8), isHigh)};
}

INGOT_INLINE void storeAsBytes(int8_t* to, Vec x) {
  IntVec{_mm256_cvttps_epi32(x.lanes)}.storeClamped<-128, 127>(to);
}

template <int Bits>
class CodeSums {
 public:
  static constexpr int kLowered = 0;

  template <int Shift>
  static INGOT_INLINE Codes weights(Codes codes) {
    const __m256i mask = _mm256_set1_epi8(static_cast<char>((1 << Bits) - 1));
    return {_mm256_and_si256(shiftedDown<Shift>(codes), mask)};
  }
  static INGOT_INLINE IntVec inputs(const int8_t* from) {
    return IntVec::splat(read(at<int32_t>(from)));
  }

  INGOT_INLINE void start(const int32_t* first) {
    sums_ = IntVec::splat(kInShorts ? 0 : read(first));
  }
  INGOT_INLINE Vec finish(const int32_t* first) const {
    const IntVec joined{_mm256_madd_epi16(sums_.v, _mm256_set1_epi16(1))};
    return {_mm256_cvtepi32_ps((kInShorts ? joined + IntVec::splat(read(first)) : sums_).v)};
  }

  INGOT_INLINE void add(Codes four, IntVec factors) {
    if constexpr (kInShorts) {
      __m256i lanes = _mm256_add_epi16(sums_.v, _mm256_maddubs_epi16(four.v, factors.v));
#if defined(INGOT_TILE_ASM)
      // A compiler that may reorder these sums keeps all their terms, and spills them.
      __asm__ volatile("" : "+x"(lanes));
#endif
      sums_ = {lanes};
    } else {
      sums_ = addQuadProducts(sums_, four, factors);
    }
  }

 private:
  // Sixteen products of 15 and 127 fit in 16 bits.
#if defined(INGOT_HAS_AVXVNNI)
  static constexpr bool kInShorts = false;
#else
  static constexpr bool kInShorts = Bits <= 4;
#endif
  IntVec sums_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
