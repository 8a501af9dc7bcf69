// The dot-product tile on VPMADDWD, which unlike VPMADDUBSW never saturates. AVX-512 shares it.
#pragma once

#include "../shorts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Holds int16[Pixels][Depth].
template <int Pixels, int Depth, class T>
class PairPanel {
 public:
  static constexpr bool kOneSpace = false;
  static constexpr int kEach = IntVec::kLanes;

  INGOT_INLINE explicit PairPanel(void* scratch) : wide_(at<int16_t>(scratch)) {}

  INGOT_INLINE T* space(int pixel) const { return at<T>(wide_ + Pixels * Depth) + pixel * Depth; }

  INGOT_INLINE void set(int pixel, const int16_t* window) {
    memcpy(wide_ + pixel * Depth, window, Depth * sizeof(int16_t));
  }
  INGOT_INLINE void set(int pixel, const int8_t* window) {
    int16_t* to = wide_ + pixel * Depth;
    constexpr int kStep = Depth >= 16 ? 16 : Depth >= 8 ? 8 : 1;
    for (int k = 0; k + kStep <= Depth; k += kStep) widen<kStep>(window + k, to + k);
    if constexpr (Depth % kStep != 0) widen<kStep>(window + Depth - kStep, to + Depth - kStep);
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / kEach]) const {
    static_assert(Run == 2 && Width % kEach == 0, "no such tile");
    constexpr int kVectors = Width / kEach;
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = IntVec::load(at<int32_t>(block) + i % kVectors * kEach);
    }
    block += 4 * Width;
    INGOT_NO_UNROLL
    for (int k = 0; k < Depth; k += 2, block += 2 * Width) {
      ShortVec weights[kVectors];
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) weights[v] = ShortVec::load(block + 2 * kEach * v);
      addPairs<Depth>(wide_ + k, weights, sums);
    }
    return block;
  }

 private:
  template <int Count>
  static INGOT_INLINE void widen(const int8_t* from, int16_t* to) {
    if constexpr (Count == 16) {
      ShortVec::load(from).store(to);
    } else if constexpr (Count == 8) {
      _mm_storeu_si128(at<__m128i>(to), _mm_cvtepi8_epi16(_mm_loadl_epi64(at<__m128i>(from))));
    } else {
      write(to, int16_t{read(from)});
    }
  }

  int16_t* wide_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
