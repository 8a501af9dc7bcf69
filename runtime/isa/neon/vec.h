// The vector primitives for NEON.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

[[maybe_unused]] constexpr int kLanes = 4;

struct Vec {
  float32x4_t lanes;
};

struct Mask {
  uint32x4_t lanes;
};

INGOT_INLINE Vec splat(float x) { return {vdupq_n_f32(x)}; }

// Whole vectors move as bytes, which may alias anything.
template <int N = kLanes, int Stride = 1>
INGOT_INLINE Vec load(const float* from) {
  if constexpr (N == kLanes && Stride == 1) {
    return {vreinterpretq_f32_u8(vld1q_u8(at<uint8_t>(from)))};
  } else {
    const auto lane = [&](int i) INGOT_LAMBDA { return i < N ? read(from + i * Stride) : 0.0f; };
    return {float32x4_t{lane(0), lane(1), lane(2), lane(3)}};
  }
}

template <int N = kLanes>
INGOT_INLINE void store(float* to, Vec x) {
  if constexpr (N == kLanes) {
    vst1q_u8(at<uint8_t>(to), vreinterpretq_u8_f32(x.lanes));
  } else {
    INGOT_UNROLL
    for (int i = 0; i < N; ++i) write<float>(to + i, x.lanes[i]);
  }
}

INGOT_INLINE Vec add(Vec a, Vec b) { return {vaddq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Vec sub(Vec a, Vec b) { return {vsubq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Vec mul(Vec a, Vec b) { return {vmulq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Vec div(Vec a, Vec b) { return {vdivq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Vec neg(Vec x) { return {vnegq_f32(x.lanes)}; }
INGOT_INLINE Vec mulAdd(Vec a, Vec b, Vec c) { return {vfmaq_f32(c.lanes, a.lanes, b.lanes)}; }

INGOT_INLINE Vec abs(Vec x) { return {vabsq_f32(x.lanes)}; }
INGOT_INLINE Vec sqrt(Vec x) { return {vsqrtq_f32(x.lanes)}; }
INGOT_INLINE Vec floor(Vec x) { return {vrndmq_f32(x.lanes)}; }
INGOT_INLINE Vec ceil(Vec x) { return {vrndpq_f32(x.lanes)}; }
INGOT_INLINE Vec round(Vec x) { return {vrndnq_f32(x.lanes)}; }

INGOT_INLINE Mask equal(Vec a, Vec b) { return {vceqq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Mask less(Vec a, Vec b) { return {vcltq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Mask lessEqual(Vec a, Vec b) { return {vcleq_f32(a.lanes, b.lanes)}; }
INGOT_INLINE Mask isNan(Vec x) {
  return {vcgtq_u32(vshlq_n_u32(vreinterpretq_u32_f32(x.lanes), 1), vdupq_n_u32(0xFF000000))};
}
INGOT_INLINE Vec select(Mask mask, Vec then, Vec otherwise) {
  return {vbslq_f32(mask.lanes, then.lanes, otherwise.lanes)};
}

// FMAX and FMIN would pass on a bound that is NaN.
INGOT_INLINE Vec atLeast(Vec x, Vec low) { return select(less(x, low), low, x); }
INGOT_INLINE Vec atMost(Vec x, Vec high) { return select(less(high, x), high, x); }

[[maybe_unused]] constexpr float kRounder = 12582912, kWholeOffset = kRounder;
INGOT_INLINE Vec wholePart(Vec x) { return x; }
INGOT_INLINE Vec fromExponentField(Vec field) {
  return {vreinterpretq_f32_s32(vshlq_n_s32(vreinterpretq_s32_f32(field.lanes), 23))};
}
INGOT_INLINE Vec exponentField(Vec x) {
  return {vcvtq_f32_u32(vshrq_n_u32(vreinterpretq_u32_f32(x.lanes), 23))};
}
INGOT_INLINE Vec significand(Vec x) { return select({vdupq_n_u32(0x7FFFFF)}, x, splat(1)); }

template <class Combine>
INGOT_INLINE Vec foldLanes(Vec x, Combine combine) {
  x = combine(x, Vec{vextq_f32(x.lanes, x.lanes, 2)});
  return combine(x, Vec{vrev64q_f32(x.lanes)});
}

INGOT_INLINE void transpose(Vec (&rows)[kLanes]) {
  const float32x4x2_t even = vzipq_f32(rows[0].lanes, rows[2].lanes);
  const float32x4x2_t odd = vzipq_f32(rows[1].lanes, rows[3].lanes);
  INGOT_UNROLL
  for (int i = 0; i < 2; ++i) {
    rows[2 * i].lanes = vzip1q_f32(even.val[i], odd.val[i]);
    rows[2 * i + 1].lanes = vzip2q_f32(even.val[i], odd.val[i]);
  }
}

using Factor = Vec;
INGOT_INLINE Factor loadFactor(const float* from) { return splat(read(from)); }

}  // namespace INGOT_VARIANT
}  // namespace ingot
