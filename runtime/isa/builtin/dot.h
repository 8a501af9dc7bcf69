// The dot-product tile on pairs of int16 products. Eight inputs are widened at a time.
#pragma once

#include "../../pixel_windows.h"
#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Pixels, int Depth, class T>
class Panel : public PixelWindows<Pixels, Depth, T> {
  using PixelWindows<Pixels, Depth, T>::windows_;

 public:
  INGOT_INLINE explicit Panel(void* scratch) : PixelWindows<Pixels, Depth, T>(scratch) {}

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / 4]) const {
    static_assert(Run == 2 && Width % 4 == 0 && Depth % 8 == 0, "no such tile");
    constexpr int kVectors = Width / 4;
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i)
      sums[i / kVectors][i % kVectors] = IntVec::load(at<int32_t>(block) + i % kVectors * 4);
    block += 4 * Width;
    INGOT_NO_UNROLL
    for (int k = 0; k < Depth; k += 8) {
      Ints pairs[Pixels];
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) pairs[p] = as<Ints>(eightAt(windows_[p] + k));
      INGOT_UNROLL
      for (int pair = 0; pair < 4; ++pair, block += 2 * Width) addPair(pairs, pair, block, sums);
    }
    return block;
  }

 private:
  static INGOT_INLINE Shorts eightAt(const int8_t* from) { return Instructions::shorts(from); }
  static INGOT_INLINE Shorts eightAt(const int16_t* from) { return vectorAt<Shorts>(from); }

  template <int Vectors>
  static INGOT_INLINE void addPair(const Ints (&pairs)[Pixels], int pair, const int8_t* weights,
                                   IntVec (&sums)[Pixels][Vectors]) {
    INGOT_UNROLL
    for (int p = 0; p < Pixels; ++p) {
      const Shorts x = as<Shorts>(Ints{} + pairs[p][pair]);
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[p][v] = addPairProducts(sums[p][v], x, eightAt(weights + 8 * v));
        Instructions::settle(sums[p][v].v);
      }
    }
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
