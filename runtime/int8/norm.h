// Layer and RMS norms of rows of int8 or int16. The output may be the input, if they have one type.
//
// L has kSize, kCenters, and kFractionBits as the IR's NormFormat does. `factors` is
// int32[2][kSize], rounded up to whole vectors of 16: the gains, and then the biases.
#pragma once

#include "../fixed_point.h"
#include "arithmetic.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE int32_t highHalf(int32_t a, int32_t b) {
  return static_cast<int32_t>((int64_t{a} * b + 0x80000000LL) >> 32);
}

// An element times 2^shift times factor / 2^32 is that element over the root of `spread`.
struct InverseRoot {
  int32_t factor, shift;
};

// `bits` is the shift for a spread of 1.
inline INGOT_KERNEL InverseRoot inverseRootOf(uint64_t spread, int bits) {
  const auto high = static_cast<int32_t>(spread >> 31);
  const int exponent = (high != 0 ? 62 - scalar::leadingZeros(high)
                                  : 31 - scalar::leadingZeros(static_cast<int32_t>(spread))) /
                       2;
  const auto x = static_cast<int32_t>(exponent >= 15 ? spread >> (2 * exponent - 29)
                                                     : spread << (29 - 2 * exponent));
  int32_t y = (9 << 27) - highHalf(x, 0x55555555);
  for (int step = 0; step < 4; ++step)
    y += 16 * highHalf(y, (1 << 27) - highHalf(x, 2 * highHalf(y, y)) * 2);
  const int shift = lesser(bits - exponent, 30);
  return {y >> greater(-shift, 0) & ~1, greater(shift, 0)};
}

// The sum of a row less its zero point, and that of the squares.
template <int Size, class T>
INGOT_INLINE void addMoments(const T* row, int zero, int32_t& sum, uint64_t& squares) {
  if constexpr (sizeof(T) == 1) {
    IntVec sums = IntVec::splat(0), products = sums;
    forVectors<Size, IntVec::kLanes, 64>([&](int i, auto lanes) INGOT_LAMBDA {
      const IntVec x = loadLanes<decltype(lanes)::kValue>(row + i);
      sums = sums + x, products = products + x * x;
    });
    sum = static_cast<int32_t>(sumOfLanes(sums)), squares = sumOfLanes(products);
  } else {
    for (int i = 0; i < Size; ++i)
      sum += read(row + i), squares += static_cast<uint32_t>(read(row + i) * read(row + i));
  }
  squares += static_cast<uint64_t>(zero * (int64_t{Size} * zero - 2 * int64_t{sum}));
  sum -= Size * zero;
}

// `extraBits` and `epsilon` are the NormFormat's. Gains and biases give `shift` fraction bits.
template <class L, class In, class Out, class Limits>
INGOT_KERNEL void normInt8(const In* in, const int32_t* factors, Out* out, int zero, int extraBits,
                           uint64_t epsilon, int shift, Limits bounds, Range rows) {
  constexpr int kSize = L::kSize, kPadded = divideUp(kSize, 16) * 16;
  for (ptrdiff_t row = rows.begin; row < rows.end; ++row) {
    const In* from = in + row * kSize;
    int32_t sum = 0;
    uint64_t squares = 0;
    addMoments<kSize>(from, zero, sum, squares);
    if (!L::kCenters) sum = 0;
    const uint64_t spread =
        ((kSize * squares - static_cast<uint64_t>(int64_t{sum} * sum)) << 2 * extraBits) + epsilon;
    const InverseRoot root =
        inverseRootOf(spread + (spread == 0), extraBits + L::kFractionBits + 2);
    const auto shifted = [&](int32_t x) {
      return IntVec::splat(static_cast<int32_t>(static_cast<uint32_t>(x) << root.shift));
    };
    const IntVec slope = shifted(kSize), offset = shifted(-sum - kSize * zero),
                 factor = IntVec::splat(root.factor);
    forVectors<kSize, IntVec::kLanes, 64>([&](int i, auto lanes) INGOT_LAMBDA {
      constexpr int kUsed = decltype(lanes)::kValue;
      const IntVec unit = (loadLanes<kUsed>(from + i) * slope + offset).template scale<0>(factor);
      IntVec steps =
          (unit.scale<0>(IntVec::load(factors + i)) + IntVec::load(factors + kPadded + i))
              .shiftRight(shift);
      bounds.template store<kUsed>(out + row * kSize + i, &steps);
    });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
