// Quads on VPDPBUSD, or without VNNI on VPMADDWD.
#pragma once

#include "../partial.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE ByteVec raised(ByteVec x) { return {_mm512_xor_si512(x.v, _mm512_set1_epi8(-128))}; }

template <int Rows>
INGOT_INLINE void storeInterleaved(int8_t* to, const ByteVec (&rows)[Rows]) {
  const __m512i a = transposeWords(rows[0].v), b = transposeWords(rows[1].v);
  const __m512i c = transposeWords(rows[2].v), d = transposeWords(rows[Rows - 1].v);
  const __m512i lowFirst = _mm512_unpacklo_epi8(a, b), lowSecond = _mm512_unpacklo_epi8(c, d);
  const __m512i highFirst = _mm512_unpackhi_epi8(a, b), highSecond = _mm512_unpackhi_epi8(c, d);
  const auto put = [&](int index, __m512i quads) INGOT_LAMBDA {
    if constexpr (Rows == 3) {
      const __m512i bytes = _mm512_set4_epi32(0, 0x0E0D0C0A, 0x09080605, 0x04020100);
      const __m512i words = _mm512_set_epi32(0, 0, 0, 0, 14, 13, 12, 10, 9, 8, 6, 5, 4, 2, 1, 0);
      quads = _mm512_permutexvar_epi32(words, _mm512_shuffle_epi8(quads, bytes));
    }
    storeLanes<16 * Rows>(to + 16 * Rows * index, ByteVec{quads});
  };
  put(0, _mm512_unpacklo_epi16(lowFirst, lowSecond));
  put(1, _mm512_unpackhi_epi16(lowFirst, lowSecond));
  put(2, _mm512_unpacklo_epi16(highFirst, highSecond));
  put(3, _mm512_unpackhi_epi16(highFirst, highSecond));
}

INGOT_INLINE IntVec addQuadProducts(IntVec sums, IntVec inputs, IntVec weights) {
  const __m512i x = inputs.v, w = weights.v;
#if !defined(INGOT_HAS_AVX512VNNI)
  const __m512i even = _mm512_madd_epi16(_mm512_and_si512(x, _mm512_set1_epi16(0xFF)),
                                         _mm512_srai_epi16(_mm512_slli_epi16(w, 8), 8));
  const __m512i odd = _mm512_madd_epi16(_mm512_srli_epi16(x, 8), _mm512_srai_epi16(w, 8));
  return sums + IntVec{_mm512_add_epi32(even, odd)};
#elif defined(INGOT_TILE_ASM)
  __m512i lanes = sums.v;
  INGOT_TILE_ASM("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(lanes) : "v"(x), "v"(w));
  return {lanes};
#else
  return {_mm512_dpbusd_epi32(sums.v, x, w)};
#endif
}

INGOT_INLINE void finishQuadSums(IntVec&) {}

}  // namespace INGOT_VARIANT
}  // namespace ingot
