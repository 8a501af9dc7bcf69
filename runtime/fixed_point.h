// The IR's scalar functions on fixed-point numbers: int16 or int32 that stand for -1 to 1.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {
namespace scalar {

template <class T>
constexpr int kBitsOf = 8 * static_cast<int>(sizeof(T));

template <class T>
T saturated(int64_t x) {
  constexpr int64_t kMost = (int64_t{1} << (kBitsOf<T> - 1)) - 1;
  return static_cast<T>(x > kMost ? kMost : x < -kMost - 1 ? -kMost - 1 : x);
}

// Ties go up.
template <class T>
T highMul(T a, T b) {
  return saturated<T>((int64_t{a} * b + (1 << (kBitsOf<T> - 2))) >> (kBitsOf<T> - 1));
}

// Ties go away from zero.
template <class T>
T roundingShift(T x, T count) {
  if (count <= 0) return x;
  if (count > 32) return 0;
  const uint32_t magnitude = x < 0 ? 0u - static_cast<uint32_t>(x) : static_cast<uint32_t>(x);
  const uint32_t halves = magnitude >> (count - 1);
  const int32_t rounded = static_cast<int32_t>((halves >> 1) + (halves & 1));
  return static_cast<T>(x < 0 ? -rounded : rounded);
}

template <class T>
T leadingZeros(T x) {
  if (x <= 0) return static_cast<T>(x == 0 ? kBitsOf<T> : 0);
  int zeros = kBitsOf<T> - 1;
  for (int step = kBitsOf<T> / 2; step > 0; step /= 2) {
    if (x >> step) x = static_cast<T>(x >> step), zeros -= step;
  }
  return static_cast<T>(zeros);
}

// 2 / (1 + x) with two integer bits, by Newton's steps from the best straight line.
template <class T>
T fixedReciprocal(T x) {
  constexpr int64_t kOne = int64_t{1} << (kBitsOf<T> - 3);
  const T half = static_cast<T>((x + 4 * kOne) >> 1);
  T y =
      static_cast<T>((48 * kOne + 8) / 17 + highMul(half, static_cast<T>(-((32 * kOne + 8) / 17))));
  for (int step = 0; step < 3; ++step) {
    const T error = static_cast<T>(kOne - highMul(half, y));
    y = static_cast<T>(int64_t{y} + saturated<T>(int64_t{4} * highMul(y, error)));
  }
  return y;
}

}  // namespace scalar
}  // namespace INGOT_VARIANT
}  // namespace ingot
