// The int8 dot-product tile on VPDPBUSD. Its first operand is unsigned, so the weights get 128
// added, and 128 times the sum of a pixel's window is taken away again.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Adds four products of unsigned by signed bytes to each sum, without saturation.
INGOT_INLINE __m512i addFourProducts(__m512i sums, __m512i unsignedBytes, __m512i signedBytes) {
#if defined(__AVX512VNNI__)
  return _mm512_dpbusd_epi32(sums, unsignedBytes, signedBytes);
#else
  const __m512i even = _mm512_madd_epi16(_mm512_and_si512(unsignedBytes, _mm512_set1_epi16(0xFF)),
                                         _mm512_srai_epi16(_mm512_slli_epi16(signedBytes, 8), 8));
  const __m512i odd =
      _mm512_madd_epi16(_mm512_srli_epi16(unsignedBytes, 8), _mm512_srai_epi16(signedBytes, 8));
  return _mm512_add_epi32(sums, _mm512_add_epi32(even, odd));
#endif
}

template <int Pixels, int Depth>
class Panel {
 public:
  static constexpr bool kOneSpace = false;

  INGOT_INLINE explicit Panel(void* scratch) : scratch_(scratch) {}

  INGOT_INLINE int8_t* space(int pixel) const {
    return at<int8_t>(scratch_, static_cast<size_t>(pixel) * Depth);
  }

  INGOT_INLINE void set(int pixel, const int8_t* window) {
    windows_[pixel] = window;
    constexpr int kWhole = Depth / 16 * 16;
    __m128i sums = _mm_setzero_si128();
    for (int k = 0; k < kWhole; k += 16) {
      const __m128i raised =
          _mm_xor_si128(_mm_loadu_si128(at<__m128i>(window + k)), _mm_set1_epi8(-128));
      sums = _mm_add_epi32(sums, _mm_sad_epu8(raised, _mm_setzero_si128()));
    }
    int32_t sum = _mm_cvtsi128_si32(sums) + _mm_extract_epi32(sums, 2) - 128 * kWhole;
    for (int k = kWhole; k < Depth; ++k) sum += read(window + k);
    excess_[pixel] = static_cast<int32_t>(128u * static_cast<uint32_t>(sum));
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / 8]) const {
    static_assert(Run == 4 && Width % 16 == 0, "no such tile");
    constexpr int kVectors = Width / 16;
    __m512i wide[Pixels][kVectors];
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i) {
      wide[i / kVectors][i % kVectors] = _mm512_sub_epi32(
          _mm512_loadu_si512(block + i % kVectors * 64), _mm512_set1_epi32(excess_[i / kVectors]));
    }
    block += 4 * Width;
    INGOT_NO_UNROLL
    for (int k = 0; k < Depth; k += 4, block += 4 * Width) {
      __m512i weights[kVectors];
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        weights[v] = _mm512_xor_si512(_mm512_loadu_si512(block + 64 * v), _mm512_set1_epi8(-128));
      }
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        int32_t four;
        memcpy(&four, windows_[p] + k, sizeof four);
        INGOT_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          wide[p][v] = addFourProducts(wide[p][v], weights[v], _mm512_set1_epi32(four));
        }
      }
    }
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i) {
      const __m512i both = wide[i / kVectors][i % kVectors];
      sums[i / kVectors][i % kVectors * 2] = {_mm512_castsi512_si256(both)};
      sums[i / kVectors][i % kVectors * 2 + 1] = {_mm512_extracti64x4_epi64(both, 1)};
    }
    return block;
  }

 private:
  void* scratch_;
  const int8_t* windows_[Pixels] = {};
  int32_t excess_[Pixels] = {};
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
