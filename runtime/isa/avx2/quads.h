// Quads on AVX-VNNI, or without it on VPMADDWD.
#pragma once

#include "../quad_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE ByteVec raised(ByteVec x) { return {_mm256_xor_si256(x.v, _mm256_set1_epi8(-128))}; }

template <int Rows>
INGOT_INLINE void storeInterleaved(int8_t* to, const ByteVec (&rows)[Rows]) {
  // Unpacking works within each half, so the even words go to one and the odd to the other.
  const auto spread = [&](ByteVec row) INGOT_LAMBDA {
    return _mm256_permutevar8x32_epi32(row.v, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
  };
  const __m256i a = spread(rows[0]), b = spread(rows[1]), c = spread(rows[2]),
                d = spread(rows[Rows - 1]);
  const __m256i lowFirst = _mm256_unpacklo_epi8(a, b), lowSecond = _mm256_unpacklo_epi8(c, d);
  const __m256i highFirst = _mm256_unpackhi_epi8(a, b), highSecond = _mm256_unpackhi_epi8(c, d);
  const auto put = [&](int index, __m256i quads) INGOT_LAMBDA {
    if constexpr (Rows == 3) {
      const __m128i bytes = _mm_setr_epi32(0x04020100, 0x09080605, 0x0E0D0C0A, 0);
      quads = _mm256_permutevar8x32_epi32(
          _mm256_shuffle_epi8(quads, _mm256_broadcastsi128_si256(bytes)),
          _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
      _mm_storeu_si128(at<__m128i>(to + 24 * index), _mm256_castsi256_si128(quads));
      _mm_storel_epi64(at<__m128i>(to + 24 * index + 16), _mm256_extracti128_si256(quads, 1));
    } else {
      ByteVec{quads}.store(to + 32 * index);
    }
  };
  put(0, _mm256_unpacklo_epi16(lowFirst, lowSecond));
  put(1, _mm256_unpackhi_epi16(lowFirst, lowSecond));
  put(2, _mm256_unpacklo_epi16(highFirst, highSecond));
  put(3, _mm256_unpackhi_epi16(highFirst, highSecond));
}

INGOT_INLINE IntVec addQuadProducts(IntVec sums, IntVec inputs, IntVec weights) {
#if !defined(INGOT_HAS_AVXVNNI)
  sums = addPartProducts(sums, inputPart<0>(inputs), weightPart<0>(weights));
  return addPartProducts(sums, inputPart<1>(inputs), weightPart<1>(weights));
#elif defined(INGOT_TILE_ASM)
  __m256i lanes = sums.v;
  INGOT_TILE_ASM("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(lanes) : "x"(inputs.v),
                 "x"(weights.v));
  return {lanes};
#else
  return {_mm256_dpbusd_avx_epi32(sums.v, inputs.v, weights.v)};
#endif
}

// Otherwise GCC copies, all through the loop, the sums that a last tile may not need.
INGOT_INLINE void finishQuadSums([[maybe_unused]] IntVec& sums) {
#if defined(INGOT_TILE_ASM)
  __asm__ volatile("" : "+x"(sums.v));
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
