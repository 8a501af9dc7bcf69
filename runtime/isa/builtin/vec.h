// The vector primitives on built-in vectors.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

[[maybe_unused]] constexpr int kLanes = INGOT_LANES;

struct Vec {
  Floats lanes;
};

struct Mask {
  Ints lanes;
};

// Taking 0 away keeps the sign of a zero.
INGOT_INLINE Vec splat(float x) { return {x - Floats{}}; }

template <int N = kLanes, int Stride = 1>
INGOT_INLINE Vec load(const float* from) {
  if constexpr (N == kLanes && Stride == 1) {
    return {vectorAt<Floats>(from)};
  } else {
    Floats x{};
    INGOT_UNROLL
    for (int i = 0; i < N; ++i) x[i] = read(from + i * Stride);
    return {x};
  }
}

template <int N = kLanes>
INGOT_INLINE void store(float* to, Vec x) {
  if constexpr (N == kLanes) {
    memcpy(to, &x.lanes, sizeof x.lanes);
  } else {
    INGOT_UNROLL
    for (int i = 0; i < N; ++i) write<float>(to + i, x.lanes[i]);
  }
}

INGOT_INLINE Vec add(Vec a, Vec b) { return {a.lanes + b.lanes}; }
INGOT_INLINE Vec sub(Vec a, Vec b) { return {a.lanes - b.lanes}; }
INGOT_INLINE Vec mul(Vec a, Vec b) { return {a.lanes * b.lanes}; }
INGOT_INLINE Vec div(Vec a, Vec b) { return {a.lanes / b.lanes}; }
INGOT_INLINE Vec neg(Vec x) { return {-x.lanes}; }
INGOT_INLINE Vec mulAdd(Vec a, Vec b, Vec c) { return {a.lanes * b.lanes + c.lanes}; }
INGOT_INLINE Vec atLeast(Vec x, Vec low) { return {x.lanes < low.lanes ? low.lanes : x.lanes}; }
INGOT_INLINE Vec atMost(Vec x, Vec high) { return {high.lanes < x.lanes ? high.lanes : x.lanes}; }

INGOT_INLINE Ints bitsOf(Vec x) { return as<Ints>(x.lanes); }
INGOT_INLINE Vec abs(Vec x) { return {as<Floats>(bitsOf(x) & INT32_MAX)}; }
INGOT_INLINE Vec sqrt(Vec x) { return {Instructions::sqrt(x.lanes)}; }

INGOT_INLINE Mask isNan(Vec x) { return {(bitsOf(x) & INT32_MAX) > 0x7F800000}; }
INGOT_INLINE Mask equal(Vec a, Vec b) { return {a.lanes == b.lanes}; }
INGOT_INLINE Mask less(Vec a, Vec b) { return {a.lanes < b.lanes}; }
INGOT_INLINE Mask lessEqual(Vec a, Vec b) { return {a.lanes <= b.lanes}; }
INGOT_INLINE Vec select(Mask mask, Vec then, Vec otherwise) {
  return {as<Floats>((mask.lanes & bitsOf(then)) | (~mask.lanes & bitsOf(otherwise)))};
}

INGOT_INLINE Vec withSignOf(Vec x, Vec magnitude) {
  return {as<Floats>(bitsOf(magnitude) | (bitsOf(x) & INT32_MIN))};
}

// From 2^23 on, floats have no fraction.
INGOT_INLINE Vec round(Vec x) {
  const Vec whole = splat(8388608);
  return select(less(abs(x), whole), withSignOf(x, sub(add(abs(x), whole), whole)), x);
}
INGOT_INLINE Vec floor(Vec x) {
  const Vec nearest = round(x);
  return select(less(x, nearest), sub(nearest, splat(1)), nearest);
}
INGOT_INLINE Vec ceil(Vec x) { return neg(floor(neg(x))); }

[[maybe_unused]] constexpr float kRounder = 12582912, kWholeOffset = kRounder;
INGOT_INLINE Vec wholePart(Vec x) { return x; }
INGOT_INLINE Vec fromExponentField(Vec field) { return {as<Floats>(as<Words>(field.lanes) << 23)}; }
INGOT_INLINE Vec exponentField(Vec x) {
  return {__builtin_convertvector(as<Ints>(as<Words>(x.lanes) >> 23), Floats)};
}
INGOT_INLINE Vec significand(Vec x) { return {as<Floats>((bitsOf(x) & 0x7FFFFF) | 0x3F800000)}; }

template <class Combine>
INGOT_INLINE Vec foldLanes(Vec x, Combine combine) {
  INGOT_UNROLL
  for (int left = kLanes; left > 1; left /= 2)
    x = combine(Vec{zip<0>(x.lanes, x.lanes)}, Vec{zip<1>(x.lanes, x.lanes)});
  return x;
}

INGOT_INLINE void transpose(Vec (&rows)[kLanes]) {
  INGOT_UNROLL
  for (int left = kLanes; left > 1; left /= 2) {
    Vec zipped[kLanes];
    INGOT_UNROLL
    for (int i = 0; i < kLanes / 2; ++i) {
      zipped[2 * i] = {zip<0>(rows[i].lanes, rows[i + kLanes / 2].lanes)};
      zipped[2 * i + 1] = {zip<1>(rows[i].lanes, rows[i + kLanes / 2].lanes)};
    }
    INGOT_UNROLL
    for (int i = 0; i < kLanes; ++i) rows[i] = zipped[i];
  }
}

using Factor = Vec;
INGOT_INLINE Factor loadFactor(const float* from) { return splat(read(from)); }

}  // namespace INGOT_VARIANT
}  // namespace ingot
