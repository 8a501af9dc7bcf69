// The int8 dot-product tile on VPMADDWD, which unlike VPMADDUBSW never saturates.
#pragma once

#include "ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Holds int16[Pixels][Depth].
template <int Pixels, int Depth>
class Panel {
 public:
  static constexpr bool kOneSpace = false;

  INGOT_INLINE explicit Panel(void* scratch) : wide_(at<int16_t>(scratch)) {}

  INGOT_INLINE int8_t* space(int pixel) const {
    return at<int8_t>(wide_ + Pixels * Depth) + pixel * Depth;
  }

  INGOT_INLINE void set(int pixel, const int8_t* window) {
    int16_t* to = wide_ + pixel * Depth;
    constexpr int kStep = Depth >= 16 ? 16 : Depth >= 8 ? 8 : 1;
    for (int k = 0; k + kStep <= Depth; k += kStep) widen<kStep>(window + k, to + k);
    if constexpr (Depth % kStep != 0) widen<kStep>(window + Depth - kStep, to + Depth - kStep);
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / 8]) const {
    static_assert(Run == 2 && Width % 8 == 0, "no such tile");
    constexpr int kVectors = Width / 8;
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = IntVec::load(at<int32_t>(block) + i % kVectors * 8);
    }
    block += 4 * Width;
    INGOT_NO_UNROLL
    for (int k = 0; k < Depth; k += 2, block += 2 * Width) {
      __m256i weights[kVectors];
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) weights[v] = widened(block + 16 * v);
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        const __m256i pair = _mm256_set1_epi32(read(at<int32_t>(wide_ + p * Depth + k)));
        INGOT_UNROLL
        for (int v = 0; v < kVectors; ++v) add(sums[p][v].v, _mm256_madd_epi16(pair, weights[v]));
      }
    }
    return block;
  }

 private:
  static INGOT_INLINE __m256i widened(const int8_t* from) {
    return _mm256_cvtepi8_epi16(_mm_loadu_si128(at<__m128i>(from)));
  }

  template <int Count>
  static INGOT_INLINE void widen(const int8_t* from, int16_t* to) {
    if constexpr (Count == 16) {
      _mm256_storeu_si256(at<__m256i>(to), widened(from));
    } else if constexpr (Count == 8) {
      _mm_storeu_si128(at<__m128i>(to), _mm_cvtepi8_epi16(_mm_loadl_epi64(at<__m128i>(from))));
    } else {
      write(to, int16_t{read(from)});
    }
  }

  // Left to itself, GCC copies every sum to another register on each turn.
  static INGOT_INLINE void add(__m256i& sum, __m256i products) {
#if defined(__GNUC__) && !defined(__clang__)
    __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(products));
#else
    sum = _mm256_add_epi32(sum, products);
#endif
  }

  int16_t* wide_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
