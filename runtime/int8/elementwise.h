// Elementwise layers of int8 and int16. The output may be an input of its type.
#pragma once

#include "arithmetic.h"
#include "runs.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// A ScaledSum or a ScaledProduct of two images. Each pixel of the second serves
// L::kRepeats pixels of the first, as in a squeeze-excite block.
template <class L, class Op, class A, class B, class Out>
INGOT_KERNEL void combineInt8(const A* first, const B* second, Out* out, Op op, Range pixels) {
  constexpr int kEach = IntVec::kLanes, kChannels = L::kChannels;
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel) {
    const int other = static_cast<int>(static_cast<unsigned>(pixel) / L::kRepeats);
    // Pixels that would leave lanes idle go a vector's worth at a time.
    if constexpr (kChannels < kEach && L::kRepeats > kEach) {
      int count = lesser(pixels.end, (other + 1) * L::kRepeats) - pixel;
      count = contiguousPixels<typename L::In, kChannels>(pixel, count);
      count = contiguousPixels<typename L::Out, kChannels>(pixel, count);
      B copies[kEach * kChannels];
      for (int i = 0; count > kEach && i < kEach; ++i)
        memcpy(copies + i * kChannels, L::Second::pixel(second, other), kChannels * sizeof(B));
      for (; count > kEach; count -= kEach, pixel += kEach)
        combine<kEach * kChannels>(op, L::In::pixel(first, pixel), copies,
                                   L::Out::pixel(out, pixel));
    }
    combine<kChannels>(op, L::In::pixel(first, pixel), L::Second::pixel(second, other),
                       L::Out::pixel(out, pixel));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
