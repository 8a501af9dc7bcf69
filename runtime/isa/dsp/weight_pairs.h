// Products with two weights, which one instruction loads.
#pragma once

#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE Vec addWeightPair(const float* pair, Factor first, Factor second, Vec sum) {
#if defined(__ARM_FP)
  float numbers[3];
  store(numbers, sum), store(numbers + 1, first), store(numbers + 2, second);
  __asm__("vldr d7, [%1]\n vfma.f32 %0, s14, %2\n vfma.f32 %0, s15, %3"
          : "+&t"(numbers[0])
          : "r"(pair), "t"(numbers[1]), "t"(numbers[2])
          : "s14", "s15");
  return load(numbers);
#else
  return mulAdd(splat(read(pair + 1)), second, mulAdd(splat(read(pair)), first, sum));
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
