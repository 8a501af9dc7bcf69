// What SSE2 adds to the built-in vectors.
#pragma once

#include <emmintrin.h>

namespace ingot {
inline namespace INGOT_VARIANT {

struct Instructions : PlainInstructions {
  static INGOT_INLINE Ints ints(const int8_t* from) {
    const __m128i bytes = _mm_cvtsi32_si128(vectorAt<int32_t>(from));
    const __m128i twice = _mm_unpacklo_epi8(bytes, bytes);
    return as<Ints>(_mm_unpacklo_epi16(twice, twice)) >> 24;
  }
  static INGOT_INLINE Ints ints(const int16_t* from) {
    const __m128i four = _mm_loadl_epi64(at<__m128i>(from));
    return as<Ints>(_mm_unpacklo_epi16(four, four)) >> 16;
  }
  static INGOT_INLINE Shorts shorts(const int8_t* from) {
    const __m128i eight = _mm_loadl_epi64(at<__m128i>(from));
    return as<Shorts>(_mm_unpacklo_epi8(eight, eight)) >> 8;
  }

  template <int Low, int High, class T>
  static INGOT_INLINE void storeClamped(T* to, Ints x) {
    constexpr int kHalf = 1 << (8 * sizeof(T) - 1);
    __m128i packed = _mm_packs_epi32(as<__m128i>(x), as<__m128i>(x));
    if constexpr (Low > -kHalf) packed = _mm_max_epi16(packed, _mm_set1_epi16(Low));
    if constexpr (High < kHalf - 1) packed = _mm_min_epi16(packed, _mm_set1_epi16(High));
    if constexpr (sizeof(T) == 1) packed = _mm_packs_epi16(packed, packed);
    memcpy(to, &packed, 4 * sizeof(T));
  }

  static INGOT_INLINE Ints pairProducts(Shorts a, Shorts b) {
    return as<Ints>(_mm_madd_epi16(as<__m128i>(a), as<__m128i>(b)));
  }

  // The product is unsigned, and takes a negative factor as 2^32 too large.
  template <int Bits, int64_t Added>
  static INGOT_INLINE Ints shiftedProduct(Ints x, Ints multiplier) {
    const auto evens = [](__m128i a, __m128i b) INGOT_LAMBDA {
      const __m128i sums = _mm_add_epi64(_mm_mul_epu32(a, b), _mm_set1_epi64x(Added));
      return _mm_castsi128_ps(Bits == 32 ? sums : _mm_slli_epi64(sums, 32 - Bits));
    };
    const __m128i own = as<__m128i>(x), by = as<__m128i>(multiplier);
    const __m128 highs =
        _mm_shuffle_ps(evens(_mm_shuffle_epi32(own, 0x50), _mm_shuffle_epi32(by, 0x50)),
                       evens(_mm_shuffle_epi32(own, 0xFA), _mm_shuffle_epi32(by, 0xFA)), 0xDD);
    const Words excess = as<Words>(x >> 31 & multiplier) + as<Words>(multiplier >> 31 & x);
    return as<Ints>(as<Words>(highs) - (excess << (32 - Bits)));
  }

  // A compiler that may reorder the additions keeps all their terms, and spills them.
  static INGOT_INLINE void settle(Ints& sums) { __asm__ volatile("" : "+x"(sums)); }

  static constexpr bool kShiftsByLane = false;

  static INGOT_INLINE Floats sqrt(Floats x) { return _mm_sqrt_ps(x); }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
