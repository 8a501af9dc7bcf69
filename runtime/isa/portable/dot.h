// The dot-product tile for int8 weights in plain C++, over any integer vectors.
#pragma once

#include "../../pixel_windows.h"
#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The windows of some output pixels, as dot() wants them.
template <int Pixels, int Depth, class T>
class Panel : public PixelWindows<Pixels, Depth, T> {
  using PixelWindows<Pixels, Depth, T>::windows_;
  static constexpr int kEach = IntVec::kLanes;

 public:
  INGOT_INLINE explicit Panel(void* scratch) : PixelWindows<Pixels, Depth, T>(scratch) {}

  // Reads int32 bias[Width] and int8 weights[Depth / Run][Width][Run], and returns their end.
  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / kEach]) const {
    static_assert(Width % kEach == 0 && (kEach == 1 || Run == 1), "no such tile");
    return passFrom<0, Width, Run>(block, sums);
  }

 private:
  // A tile that was planned for wider vectors takes several passes, so that its sums fit registers.
  template <int First, int Width, int Run>
  INGOT_INLINE const int8_t* passFrom(const int8_t* start,
                                      IntVec (&sums)[Pixels][Width / kEach]) const {
    constexpr int kCount = lesser(greater(16 / Pixels, 1), Width / kEach - First);
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kCount; ++i) {
      const int v = First + i % kCount;
      sums[i / kCount][v] = IntVec::load(at<int32_t>(start) + v * kEach);
    }
    const int8_t* block = start + 4 * Width;
    for (int k = 0; k < Depth; k += Run, block += Width * Run) {
      INGOT_UNROLL
      for (int r = 0; r < Run; ++r) step<First, First + kCount, Run>(k + r, block + r, sums);
    }
    if constexpr (First + kCount < Width / kEach)
      return passFrom<First + kCount, Width, Run>(start, sums);
    return block;
  }

  template <int First, int End, int Run, int Vectors>
  INGOT_INLINE void step(int k, const int8_t* weights, IntVec (&sums)[Pixels][Vectors]) const {
    INGOT_UNROLL
    for (int p = 0; p < Pixels; ++p) {
      const IntVec x = IntVec::splat(read(windows_[p] + k));
      INGOT_UNROLL
      for (int v = First; v < End; ++v)
        sums[p][v] = sums[p][v] + x * IntVec::load(weights + v * kEach * Run);
    }
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
