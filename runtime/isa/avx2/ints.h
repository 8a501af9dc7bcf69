// Integer vectors for AVX2.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct IntVec {
  static constexpr int kLanes = 8;
  __m256i v;

  static INGOT_INLINE IntVec splat(int32_t value) { return {_mm256_set1_epi32(value)}; }
  static INGOT_INLINE IntVec load(const int32_t* from) {
    return {_mm256_loadu_si256(at<__m256i>(from))};
  }
  static INGOT_INLINE IntVec load(const int16_t* from) {
    return {_mm256_cvtepi16_epi32(_mm_loadu_si128(at<__m128i>(from)))};
  }
  static INGOT_INLINE IntVec load(const int8_t* from) {
    return {_mm256_cvtepi8_epi32(_mm_loadl_epi64(at<__m128i>(from)))};
  }
  static INGOT_INLINE IntVec load(const float* from) {
    return {_mm256_cvttps_epi32(_mm256_loadu_ps(from))};
  }
  INGOT_INLINE void store(int32_t* to) const { _mm256_storeu_si256(at<__m256i>(to), v); }

  template <int Low, int High>
  INGOT_INLINE void storeClamped(int8_t* to) const {
    __m128i packed = _mm_packs_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    packed = _mm_packs_epi16(packed, packed);
    if constexpr (Low > -128) packed = _mm_max_epi8(packed, _mm_set1_epi8(Low));
    if constexpr (High < 127) packed = _mm_min_epi8(packed, _mm_set1_epi8(High));
    _mm_storel_epi64(at<__m128i>(to), packed);
  }
  template <int Low, int High>
  INGOT_INLINE void storeClamped(int16_t* to) const {
    const __m256i words = clamp<Low, High>().v;
    _mm_storeu_si128(at<__m128i>(to), _mm_packs_epi32(_mm256_castsi256_si128(words),
                                                      _mm256_extracti128_si256(words, 1)));
  }
  INGOT_INLINE IntVec clamp(int low, int high) const {
    return {_mm256_min_epi32(_mm256_max_epi32(v, splat(low).v), splat(high).v)};
  }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    return clamp(Low, High);
  }

  INGOT_INLINE IntVec operator+(IntVec other) const { return {_mm256_add_epi32(v, other.v)}; }
  INGOT_INLINE IntVec operator-(IntVec other) const { return {_mm256_sub_epi32(v, other.v)}; }
  INGOT_INLINE IntVec operator*(IntVec other) const { return {_mm256_mullo_epi32(v, other.v)}; }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    return {Bits == 0 ? v : _mm256_slli_epi32(v, Bits)};
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    return {_mm256_srai_epi32(v, Bits)};
  }
  INGOT_INLINE IntVec shiftRight(int bits) const { return {_mm256_srav_epi32(v, splat(bits).v)}; }

  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    const __m256i offset = _mm256_set1_epi64x(Zero * 0x100000000LL + 0x80000000LL);
    const __m256i even = _mm256_add_epi64(_mm256_mul_epi32(v, multiplier.v), offset);
    const __m256i odd = _mm256_add_epi64(_mm256_mul_epi32(odds(v), odds(multiplier.v)), offset);
    return {_mm256_blend_epi32(odds(even), odd, 0xAA)};
  }

  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    const __m256i half = _mm256_set1_epi64x(Rounds ? 1 << 30 : 0);
    const __m256i even = _mm256_add_epi64(_mm256_mul_epi32(v, multiplier.v), half);
    const __m256i odd = _mm256_add_epi64(_mm256_mul_epi32(odds(v), odds(multiplier.v)), half);
    return {_mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xAA)};
  }
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    const IntVec halves{_mm256_srav_epi32(v, (count - splat(1)).v)};
    return (halves + splat(2 * Zero + 1)).template shiftRight<1>();
  }
  // One addition makes both roundings.
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    const auto rounded = [&](__m256i x, __m256i by, __m256i bits) INGOT_LAMBDA {
      const __m256i first = _mm256_set1_epi64x(1 << 30), second = _mm256_sllv_epi64(first, bits);
      return _mm256_add_epi64(_mm256_mul_epi32(x, by),
                              Rounds ? _mm256_add_epi64(first, second) : second);
    };
    const __m256i even =
        rounded(v, multiplier.v, _mm256_srli_epi64(_mm256_slli_epi64(count.v, 32), 32));
    const __m256i odd = rounded(odds(v), odds(multiplier.v), _mm256_srli_epi64(count.v, 32));
    const __m256i high = _mm256_blend_epi32(odds(even), odd, 0xAA);
    return IntVec{_mm256_srav_epi32(high, (count - splat(1)).v)} + splat(Zero);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const { return {_mm256_sllv_epi32(v, count.v)}; }

 private:
  static INGOT_INLINE __m256i odds(__m256i lanes) { return _mm256_shuffle_epi32(lanes, 0xF5); }
};

struct ByteVec {
  static constexpr int kLanes = 32;
  __m256i v;

  static INGOT_INLINE ByteVec splat(int8_t value) { return {_mm256_set1_epi8(value)}; }
  static INGOT_INLINE ByteVec load(const int8_t* from) {
    return {_mm256_loadu_si256(at<__m256i>(from))};
  }
  INGOT_INLINE void store(int8_t* to) const { _mm256_storeu_si256(at<__m256i>(to), v); }
  INGOT_INLINE ByteVec max(ByteVec other) const { return {_mm256_max_epi8(v, other.v)}; }

  // A shuffle looks up 16 entries, and gives zero where the index's top bit is set. That chooses
  // between the table's halves, and bits 4 to 6 choose among the eight results.
  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    const __m256i flipped = _mm256_xor_si256(v, splat(-128).v);
    __m256i found[8];
    INGOT_UNROLL
    for (int i = 0; i < 8; ++i) {
      found[i] = _mm256_or_si256(_mm256_shuffle_epi8(sixteen(table, i), v),
                                 _mm256_shuffle_epi8(sixteen(table, i + 8), flipped));
    }
    INGOT_UNROLL
    for (int bit = 0, left = 4; bit < 3; ++bit, left /= 2) {
      const __m256i upper = _mm256_slli_epi16(v, 3 - bit);
      INGOT_UNROLL
      for (int i = 0; i < left; ++i) {
        found[i] = _mm256_blendv_epi8(found[2 * i], found[2 * i + 1], upper);
      }
    }
    return {found[0]};
  }

 private:
  static INGOT_INLINE __m256i sixteen(const int8_t* table, int index) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(at<__m128i>(table + 16 * index)));
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
