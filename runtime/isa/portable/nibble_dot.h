// The dot-product tile for weights of four bits, in plain C++.
#pragma once

#include "../../pixel_windows.h"
#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// As the Panel of dot.h. A weight is a code from 0 to 15, and a run of them takes half as many
// bytes: its first half lies in their low bits.
template <int Pixels, int Depth, class T>
class NibblePanel : public PixelWindows<Pixels, Depth, T> {
  using PixelWindows<Pixels, Depth, T>::windows_;

 public:
  INGOT_INLINE explicit NibblePanel(void* scratch) : PixelWindows<Pixels, Depth, T>(scratch) {}

  // Gives the sum of all Depth inputs.
  INGOT_INLINE int32_t set(int pixel, const T* window) {
    windows_[pixel] = window;
    uint32_t sum = 0;
    for (int k = 0; k < Depth; ++k) sum += static_cast<uint32_t>(read(window + k));
    return static_cast<int32_t>(sum);
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width]) const {
    INGOT_UNROLL
    for (int i = 0; i < Pixels * Width; ++i)
      sums[i / Width][i % Width] = IntVec::load(at<int32_t>(block) + i % Width);
    block += 4 * Width;
    for (int k = 0; k < Depth; k += Run, block += Width * Run / 2) {
      INGOT_UNROLL
      for (int r = 0; r < Run / 2; ++r) step<Width, Run / 2>(k + r, at<uint8_t>(block) + r, sums);
    }
    return block;
  }

 private:
  template <int Width, int Half>
  INGOT_INLINE void step(int k, const uint8_t* codes, IntVec (&sums)[Pixels][Width]) const {
    INGOT_UNROLL
    for (int p = 0; p < Pixels; ++p) {
      const IntVec first = IntVec::load(windows_[p] + k),
                   second = IntVec::load(windows_[p] + k + Half);
      INGOT_UNROLL
      for (int c = 0; c < Width; ++c) {
        const int both = read(codes + c * Half);
        sums[p][c] =
            sums[p][c] + first * IntVec::splat(both & 15) + second * IntVec::splat(both >> 4);
      }
    }
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
