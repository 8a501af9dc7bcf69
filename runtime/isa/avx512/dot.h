// The dot-product tile for AVX-512. For int8 it is on VPDPBUSD, whose first operand is unsigned, so
// the weights get 128 added, and 128 times the sum of a pixel's window is taken away again.
#pragma once

#include "../../pixel_windows.h"
#include "../avx2/pair_panel.h"
#include "../quads.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Pixels, int Depth, class T>
class Panel : public PairPanel<Pixels, Depth, T> {
  using PairPanel<Pixels, Depth, T>::PairPanel;
};

template <int Pixels, int Depth>
class Panel<Pixels, Depth, int8_t> : public PixelWindows<Pixels, Depth, int8_t> {
  using PixelWindows<Pixels, Depth, int8_t>::windows_;

 public:
  INGOT_INLINE explicit Panel(void* scratch) : PixelWindows<Pixels, Depth, int8_t>(scratch) {}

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
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / 16]) const {
    static_assert(Run == 4 && Width % 16 == 0, "no such tile");
    constexpr int kVectors = Width / 16;
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = IntVec::load(at<int32_t>(block) + i % kVectors * 16) -
                                         IntVec::splat(excess_[i / kVectors]);
    }
    block += 4 * Width;
    INGOT_NO_UNROLL
    for (int k = 0; k < Depth; k += 4, block += 4 * Width) {
      IntVec weights[kVectors];
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) weights[v] = {raised(ByteVec::load(block + 64 * v)).v};
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        int32_t quad;
        memcpy(&quad, windows_[p] + k, sizeof quad);
        INGOT_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          sums[p][v] = addQuadProducts(sums[p][v], weights[v], IntVec::splat(quad));
        }
      }
    }
    return block;
  }

 private:
  int32_t excess_[Pixels] = {};
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
