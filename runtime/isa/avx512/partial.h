// Partial integer vectors, under masks.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Count>
constexpr __mmask64 kFirstBytes = ~__mmask64{0} >> (64 - Count);

template <int Count, class Vector = IntVec, class T>
INGOT_INLINE Vector loadLanes(const T* from) {
  if constexpr (Count >= Vector::kLanes) {
    return Vector::load(from);
  } else {
    // The compiler keeps this array in a register.
    T lanes[64 / sizeof(T)];
    _mm512_storeu_si512(lanes, _mm512_maskz_loadu_epi8(kFirstBytes<Count* int{sizeof(T)}>, from));
    return Vector::load(lanes);
  }
}

template <int Count, class Vector, class T>
INGOT_INLINE void storeLanes(T* to, Vector value) {
  constexpr int kBytes = lesser(Count * int{sizeof(T)}, 64);
  if constexpr (kBytes == 64) {
    _mm512_storeu_si512(to, value.v);
  } else if constexpr (kBytes == 32) {
    _mm256_storeu_si256(at<__m256i>(to), _mm512_castsi512_si256(value.v));
  } else if constexpr (kBytes == 16) {
    _mm_storeu_si128(at<__m128i>(to), _mm512_castsi512_si128(value.v));
  } else if constexpr (kBytes == 8) {
    _mm_storel_epi64(at<__m128i>(to), _mm512_castsi512_si128(value.v));
  } else {
    _mm512_mask_storeu_epi8(to, kFirstBytes<kBytes>, value.v);
  }
}

// Four vectors at a time share their packing, clamping and store.
template <int Count, int Low, int High>
INGOT_INLINE void storeClamped(int8_t* to, const IntVec* values) {
  constexpr int kLast = lesser(divideUp(Count, 16), 4) - 1;
  if constexpr (Count == 16) {
    values->storeClamped<Low, High>(to);
  } else {
    __m512i bytes;
    if constexpr (kLast == 0) {
      bytes = _mm512_castsi128_si512(_mm512_cvtsepi32_epi8(values->v));
    } else {
      const __m512i low = _mm512_packs_epi32(values[0].v, values[1].v);
      const __m512i high =
          kLast < 2 ? low : _mm512_packs_epi32(values[lesser(2, kLast)].v, values[kLast].v);
      bytes = transposeWords(_mm512_packs_epi16(low, high));
    }
    if constexpr (Low > -128) bytes = _mm512_max_epi8(bytes, _mm512_set1_epi8(Low));
    if constexpr (High < 127) bytes = _mm512_min_epi8(bytes, _mm512_set1_epi8(High));
    storeLanes<Count>(to, ByteVec{bytes});
    if constexpr (Count > 64) storeClamped<Count - 64, Low, High>(to + 64, values + 4);
  }
}

template <int Count, int Low, int High>
INGOT_INLINE void storeClamped(int16_t* to, const IntVec* values) {
  const __m256i shorts = _mm512_cvtepi32_epi16(values->clamp<Low, High>().v);
  storeLanes<lesser(Count, 16)>(to, IntVec{_mm512_castsi256_si512(shorts)});
  if constexpr (Count > 16) storeClamped<Count - 16, Low, High>(to + 16, values + 1);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
