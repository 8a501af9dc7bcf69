// The dot-product tile for int8 weights in plain C++.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The windows of `Pixels` output pixels, each of `Depth` int8 or int16, as dot() wants them.
template <int Pixels, int Depth, class T>
class Panel {
 public:
  static constexpr bool kOneSpace = false;  // Whether all pixels have the same space().

  INGOT_INLINE explicit Panel(void* scratch) : scratch_(scratch) {}

  // Where to gather a pixel's window when the input does not hold it in one piece.
  INGOT_INLINE T* space(int pixel) const { return at<T>(scratch_) + ptrdiff_t{pixel} * Depth; }
  INGOT_INLINE void set(int pixel, const T* window) { windows_[pixel] = window; }

  // Reads int32 bias[Width] and int8 weights[Depth / Run][Width][Run], and returns their end.
  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width]) const {
    INGOT_UNROLL
    for (int i = 0; i < Pixels * Width; ++i) {
      sums[i / Width][i % Width] = IntVec::load(at<int32_t>(block) + i % Width);
    }
    block += 4 * Width;
    for (int k = 0; k < Depth; k += Run, block += Width * Run) {
      INGOT_UNROLL
      for (int r = 0; r < Run; ++r) step<Width, Run>(k + r, block + r, sums);
    }
    return block;
  }

 private:
  template <int Width, int Run>
  INGOT_INLINE void step(int k, const int8_t* weights, IntVec (&sums)[Pixels][Width]) const {
    INGOT_UNROLL
    for (int p = 0; p < Pixels; ++p) {
      const IntVec x = IntVec::load(windows_[p] + k);
      INGOT_UNROLL
      for (int c = 0; c < Width; ++c) sums[p][c] = sums[p][c] + x * IntVec::load(weights + c * Run);
    }
  }

  void* scratch_;
  const T* windows_[Pixels] = {};
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
