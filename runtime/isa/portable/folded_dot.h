// The dot-product tile for folded weights, in plain C++.
#pragma once

#include "../../pixel_windows.h"
#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// As the Panel of dot.h, for int8 and for sums that fit 24 bits. Two neighbouring weights a and b
// are stored as the int16 256 * a + b, whose low byte is b. Then
//   (256 * a + b) * x + b * (256 * y + 127 - x) = 256 * (a * x + b * y) + 127 * b,
// so only b has to be widened. A bias is stored times 256, and less all those last terms.
template <int Pixels, int Depth, class T>
class FoldedPanel : public PixelWindows<Pixels, Depth, T> {
  using PixelWindows<Pixels, Depth, T>::windows_;

 public:
  INGOT_INLINE explicit FoldedPanel(void* scratch) : PixelWindows<Pixels, Depth, T>(scratch) {}

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width]) const {
    const int8_t* weights = block + 4 * Width;
    for (int i = 0; i < Pixels * Width; ++i) {
      IntVec sum = IntVec::load(at<int32_t>(block) + i % Width);
      for (int k = 0; k < Depth; k += 2) {
        const int8_t* pair = weights + (k / Run * Width + i % Width) * Run + k % Run;
        const int x = read(windows_[i / Width] + k), y = read(windows_[i / Width] + k + 1);
        sum = sum + IntVec::splat(read(at<int16_t>(pair)) * x + read(pair) * (256 * y + 127 - x));
      }
      sums[i / Width][i % Width] = sum.shiftRight<8>();
    }
    return weights + Depth * Width;
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
