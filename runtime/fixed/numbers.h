// Between floats and integers that share an exponent, by integer instructions alone.
#pragma once

#include "../core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// a * b / 2^32, within about 1. Small cores have no long multiplication.
INGOT_INLINE int32_t roughHighHalf(int32_t a, int32_t b) {
  const int32_t middle = ((a >> 16) * (b & 0xFFFF) >> 1) + ((a & 0xFFFF) * (b >> 16) >> 1);
  // A half for rounding, and a quarter that the low halves' product is on average.
  return (a >> 16) * (b >> 16) + ((middle + 0x6000) >> 15);
}

// A float is significand * 2^(exponent - 157), where the significand has up to 31 bits.
struct FloatParts {
  static constexpr int kNotFinite = 255;
  uint32_t bits;

  static INGOT_INLINE FloatParts of(const float* x) { return {read(at<uint32_t>(x))}; }
  INGOT_INLINE int exponent() const { return static_cast<int>(bits << 1 >> 24); }
  INGOT_INLINE int32_t significand() const {
    const auto size =
        static_cast<int32_t>(exponent() == 0 ? bits << 9 >> 1 : (bits << 8 | 1u << 31) >> 1);
    return bits >> 31 ? -size : size;
  }
};

INGOT_INLINE int32_t shiftedDown(int32_t x, int bits) { return bits > 31 ? 0 : x >> bits; }

// How far `x` can be shifted left within 32 bits; 31 for 0.
INGOT_INLINE int spareBits(uint32_t x) {
  int count = 0;
  INGOT_UNROLL
  for (int step = 16; step > 0; step /= 2) {
    if (x >> (32 - step) == 0) x <<= step, count += step;
  }
  return count;
}

// x * 2^exponent. What is too small for a normal float becomes 0.
inline INGOT_KERNEL float floatOf(int32_t x, int exponent) {
  const uint32_t size = x < 0 ? 0 - static_cast<uint32_t>(x) : static_cast<uint32_t>(x);
  const int spare = spareBits(size), field = exponent + 158 - spare;
  if (x == 0 || field < 1) return 0;
  const uint32_t bits =
      field > 254 ? 0x7F800000
                  : (static_cast<uint32_t>(field - 1) << 23) + (((size << spare >> 7) + 1) >> 1);
  return bitCast<float>(bits | (x < 0 ? 0x80000000 : 0));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
