// Integer vectors for AVX-512.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct IntVec {
  static constexpr int kLanes = 16;
  __m512i v;

  static INGOT_INLINE IntVec splat(int32_t value) { return {_mm512_set1_epi32(value)}; }
  static INGOT_INLINE IntVec load(const int32_t* from) { return {_mm512_loadu_si512(from)}; }
  static INGOT_INLINE IntVec load(const int16_t* from) {
    return {_mm512_cvtepi16_epi32(_mm256_loadu_si256(at<__m256i>(from)))};
  }
  static INGOT_INLINE IntVec load(const int8_t* from) {
    return {_mm512_cvtepi8_epi32(_mm_loadu_si128(at<__m128i>(from)))};
  }
  static INGOT_INLINE IntVec load(const float* from) {
    return {_mm512_cvttps_epi32(_mm512_loadu_ps(from))};
  }
  INGOT_INLINE void store(int32_t* to) const { _mm512_storeu_si512(to, v); }

  template <int Low, int High>
  INGOT_INLINE void storeClamped(int8_t* to) const {
    __m128i packed = _mm512_cvtsepi32_epi8(v);
    if constexpr (Low > -128) packed = _mm_max_epi8(packed, _mm_set1_epi8(Low));
    if constexpr (High < 127) packed = _mm_min_epi8(packed, _mm_set1_epi8(High));
    _mm_storeu_si128(at<__m128i>(to), packed);
  }
  template <int Low, int High>
  INGOT_INLINE void storeClamped(int16_t* to) const {
    _mm256_storeu_si256(at<__m256i>(to), _mm512_cvtepi32_epi16(clamp<Low, High>().v));
  }
  INGOT_INLINE IntVec clamp(int low, int high) const {
    return {_mm512_min_epi32(_mm512_max_epi32(v, splat(low).v), splat(high).v)};
  }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    return clamp(Low, High);
  }

  INGOT_INLINE IntVec operator+(IntVec other) const { return {_mm512_add_epi32(v, other.v)}; }
  INGOT_INLINE IntVec operator-(IntVec other) const { return {_mm512_sub_epi32(v, other.v)}; }
  INGOT_INLINE IntVec operator*(IntVec other) const { return {_mm512_mullo_epi32(v, other.v)}; }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    return {Bits == 0 ? v : _mm512_slli_epi32(v, Bits)};
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    return {_mm512_srai_epi32(v, Bits)};
  }
  INGOT_INLINE IntVec shiftRight(int bits) const { return {_mm512_srav_epi32(v, splat(bits).v)}; }

  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    const __m512i offset = _mm512_set1_epi64(Zero * 0x100000000LL + 0x80000000LL);
    const __m512i even = _mm512_add_epi64(_mm512_mul_epi32(v, multiplier.v), offset);
    const __m512i odd = _mm512_add_epi64(_mm512_mul_epi32(odds(v), odds(multiplier.v)), offset);
    return {_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB)};
  }

  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    const __m512i half = _mm512_set1_epi64(Rounds ? 1 << 30 : 0);
    const __m512i even = _mm512_add_epi64(_mm512_mul_epi32(v, multiplier.v), half);
    const __m512i odd = _mm512_add_epi64(_mm512_mul_epi32(odds(v), odds(multiplier.v)), half);
    return {
        _mm512_mask_blend_epi32(0xAAAA, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd))};
  }
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    const IntVec halves{_mm512_srav_epi32(v, (count - splat(1)).v)};
    return (halves + splat(2 * Zero + 1)).template shiftRight<1>();
  }
  // One addition makes both roundings.
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    const auto rounded = [&](__m512i x, __m512i by, __m512i bits) INGOT_LAMBDA {
      const __m512i first = _mm512_set1_epi64(1 << 30), second = _mm512_sllv_epi64(first, bits);
      return _mm512_add_epi64(_mm512_mul_epi32(x, by),
                              Rounds ? _mm512_add_epi64(first, second) : second);
    };
    const __m512i even =
        rounded(v, multiplier.v, _mm512_srli_epi64(_mm512_slli_epi64(count.v, 32), 32));
    const __m512i odd = rounded(odds(v), odds(multiplier.v), _mm512_srli_epi64(count.v, 32));
    const __m512i high = _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
    return IntVec{_mm512_srav_epi32(high, (count - splat(1)).v)} + splat(Zero);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const { return {_mm512_sllv_epi32(v, count.v)}; }

 private:
  static INGOT_INLINE __m512i odds(__m512i lanes) {
    return _mm512_shuffle_epi32(lanes, _MM_PERM_DDBB);
  }
};

// Takes sixteen words as a 4x4 matrix. Packing and unpacking work within its rows.
INGOT_INLINE __m512i transposeWords(__m512i words) {
  return _mm512_permutexvar_epi32(
      _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0), words);
}

struct ByteVec {
  static constexpr int kLanes = 64;
  __m512i v;

  static INGOT_INLINE ByteVec splat(int8_t value) { return {_mm512_set1_epi8(value)}; }
  static INGOT_INLINE ByteVec load(const int8_t* from) { return {_mm512_loadu_si512(from)}; }
  INGOT_INLINE void store(int8_t* to) const { _mm512_storeu_si512(to, v); }
  INGOT_INLINE ByteVec max(ByteVec other) const { return {_mm512_max_epi8(v, other.v)}; }

  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    return {
        _mm512_mask_blend_epi8(_mm512_movepi8_mask(v), lookUpHalf(table), lookUpHalf(table + 128))};
  }

 private:
  // By the low seven bits.
  INGOT_INLINE __m512i lookUpHalf(const int8_t* table) const {
    const __m512i low = load(table).v, high = load(table + 64).v;
#if defined(__AVX512VBMI__)
    return _mm512_permutex2var_epi8(low, v, high);
#else
    // Each byte finds the pair of entries that holds its own, and its lowest bit picks one.
    const __m512i evens = _mm512_permutex2var_epi16(low, _mm512_srli_epi16(v, 1), high);
    const __m512i odds = _mm512_permutex2var_epi16(low, _mm512_srli_epi16(v, 9), high);
    constexpr __mmask64 kOdd = 0xAAAAAAAAAAAAAAAA;
    return _mm512_mask_blend_epi8(_mm512_test_epi8_mask(v, splat(1).v),
                                  _mm512_mask_blend_epi8(kOdd, evens, _mm512_slli_epi16(odds, 8)),
                                  _mm512_mask_blend_epi8(kOdd, _mm512_srli_epi16(evens, 8), odds));
#endif
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
