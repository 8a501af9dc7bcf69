// From floats to int8 or int16, with one scale and zero point. Ties go to even, or away from zero.
#pragma once

#include "../isa/ints.h"
#include "../isa/vec.h"
#include "runs.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <bool TiesAway, class T>
INGOT_INLINE void quantizeVector(const float* in, float scale, int zero, T* out) {
  // Adding this rounds to even, and leaves the integer in the low bits.
  constexpr float kNoFraction = 12582912.0f;
  constexpr int32_t kNoFractionBits = 0x4B400000;
  constexpr int kHalf = 1 << (8 * sizeof(T) - 1);
  const Vec steps = div(load(in), splat(scale)), least = splat(-2 * kHalf);
  const Vec bounded = atMost(select(less(least, steps), steps, least), splat(2 * kHalf));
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
    value.storeClamped<-kHalf, kHalf - 1>(out + i);
  }
}

template <bool TiesAway, class T>
INGOT_KERNEL void quantizeRun(const float* in, float scale, int zero, T* out, int count) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) quantizeVector<TiesAway>(in + i, scale, zero, out + i);
  if (kLanes > 1 && i < count) {
    float reals[kLanes] = {};
    T integers[kLanes];
    memcpy(reals, in + i, static_cast<size_t>(count - i) * sizeof(float));
    quantizeVector<TiesAway>(reals, scale, zero, integers);
    memcpy(out + i, integers, static_cast<size_t>(count - i) * sizeof(T));
  }
}

template <class L, bool TiesAway = false, class T>
INGOT_INLINE void quantize(const float* in, float scale, int zero, T* out, Range pixels) {
  forEachRun<L>(in, out, pixels, [&](const float* from, T* to, int count) INGOT_LAMBDA {
    quantizeRun<TiesAway>(from, scale, zero, to, count);
  });
}

// For an input whose channels lie in planes, L::kPlaneStride apart.
template <class L, bool TiesAway = false, class T>
INGOT_KERNEL void quantizePlanes(const float* in, float scale, int zero, T* out, Range pixels) {
  constexpr int kRun = 32;
  for (int first = pixels.begin; first < pixels.end; first += kRun) {
    const int count = lesser(kRun, pixels.end - first);
    for (int c = 0; c < L::kChannels; ++c) {
      T run[kRun];
      quantizeRun<TiesAway>(in + ptrdiff_t{c} * L::kPlaneStride + first, scale, zero, run, count);
      for (int i = 0; i < count; ++i) write(L::Out::pixel(out, first + i) + c, read(run + i));
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
