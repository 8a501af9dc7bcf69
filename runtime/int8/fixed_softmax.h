// Softmax on int8 with a fixed-point reciprocal, laid out as in softmax.h. The result has 256 steps
// from 0 to 1, and may be the input.
#pragma once

#include "../fixed_point.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `exponentials` holds 2^31 * exp(-distance * scale), and their sum has 19 fraction bits.
template <int Size, int Inner, class Rescaling, class... Open>
INGOT_KERNEL void fixedSoftmaxInt8(const int8_t* in, const int32_t* exponentials, int8_t* out,
                                   Rescaling bounds, Range lines, Open... open) {
  const int size = neededOf<0, Size>(open...).size;
  if (size == 0) return;
  for (int line = lines.begin; line < lines.end; ++line) {
    const int first = line / Inner * Size * Inner + line % Inner;
    int greatest = -128;
    for (int i = 0; i < size; ++i) greatest = greater(greatest, read(in + first + i * Inner));
    const auto power = [&](int i) {
      return read(exponentials + (greatest - read(in + first + i * Inner)));
    };
    // From this sum on, every result is under half a step.
    constexpr int32_t kMost = 1 << 29;
    int32_t sum = 0;
    for (int i = 0; i < size && sum < kMost; ++i) sum += ((power(i) >> 11) + 1) >> 1;
    const int32_t zeros = scalar::leadingZeros(sum), shift = 35 - zeros;
    const int32_t fraction = static_cast<int32_t>(static_cast<uint32_t>(sum) << zeros & INT32_MAX);
    const int32_t factor =
        scalar::saturated<int32_t>(int64_t{2} * scalar::fixedReciprocal(fraction));
    for (int i = 0; i < size; ++i) {
      const int steps =
          static_cast<int>(scalar::roundingShift(scalar::highMul(factor, power(i)), shift));
      write(out + first + i * Inner,
            static_cast<int8_t>(lesser(greater(bounds.zero + steps, bounds.low), bounds.high)));
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
