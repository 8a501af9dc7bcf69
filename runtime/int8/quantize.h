// From floats to int8, with one scale and zero point. Ties go to even, or away from zero.
#pragma once

#include "../isa/ints.h"
#include "../isa/vec.h"
#include "runs.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <bool TiesAway>
INGOT_INLINE void quantizeVector(const float* in, float scale, int zero, int8_t* out) {
  // Adding this rounds to even, and leaves the integer in the low bits.
  constexpr float kNoFraction = 12582912.0f;
  constexpr int32_t kNoFractionBits = 0x4B400000;
  const Vec steps = div(load(in), splat(scale)), least = splat(-256);
  const Vec bounded = atMost(select(less(least, steps), steps, least), splat(256));
  float rounded[kLanes];
  store(rounded, add(bounded, splat(kNoFraction)));
  if constexpr (TiesAway) {
    // A tie that went towards zero is half a step further out than its result.
    const Vec twice = add(bounded, bounded);
    const Vec whole = sub(load(opaque(&rounded[0])), splat(kNoFraction));
    const Vec outwards = select(less(twice, splat(0)), splat(-1), splat(1));
    const Vec beyond = mul(sub(twice, add(whole, whole)), outwards);
    store(rounded, add(load(rounded), select(less(beyond, splat(1)), splat(0), outwards)));
  }
  INGOT_UNROLL
  for (int i = 0; i < kLanes; i += IntVec::kLanes) {
    const IntVec value =
        IntVec::load(at<int32_t>(rounded + i)) + IntVec::splat(zero - kNoFractionBits);
    value.storeClamped<-128, 127>(out + i);
  }
}

template <bool TiesAway>
INGOT_KERNEL void quantizeRun(const float* in, float scale, int zero, int8_t* out, int count) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) quantizeVector<TiesAway>(in + i, scale, zero, out + i);
  if (kLanes > 1 && i < count) {
    float reals[kLanes] = {};
    int8_t integers[kLanes];
    memcpy(reals, in + i, static_cast<size_t>(count - i) * sizeof(float));
    quantizeVector<TiesAway>(reals, scale, zero, integers);
    memcpy(out + i, integers, static_cast<size_t>(count - i));
  }
}

template <class L, bool TiesAway = false>
INGOT_INLINE void quantize(const float* in, float scale, int zero, int8_t* out, Range pixels) {
  forEachRun<L>(in, out, pixels, [&](const float* from, int8_t* to, int count) INGOT_LAMBDA {
    quantizeRun<TiesAway>(from, scale, zero, to, count);
  });
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
