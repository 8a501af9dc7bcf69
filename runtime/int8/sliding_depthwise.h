// Depthwise int8 convolution on the float kernel, for machines whose float multiply-add is their
// fastest. The sums stay under 2^24, so they are exact, and the bytes are those of depthwise.h.
#pragma once

#include "../float/channelwise.h"
#include "output.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Inputs lose their zero point, so that the padding can be skipped.
template <class L>
struct DepthwiseOfBytes : Depthwise<L, int8_t> {
  float inputZero;

  DepthwiseOfBytes(const int8_t* packed, int8_t zero)
      : Depthwise<L, int8_t>(packed), inputZero(zero) {}

  template <int N>
  INGOT_INLINE Vec input(Int<N>, const int8_t* from) const {
    int8_t lanes[kLanes] = {};
    if constexpr (N < kLanes) memcpy(lanes, from, N);
    const Vec x = load(N < kLanes ? lanes : from);
    return L::X::kPadded || L::Y::kPadded ? sub(x, splat(inputZero)) : x;
  }
};

// `table` has the biases and then the multipliers, each in whole vectors.
template <class L, class Output, class Sums = IntVec>
struct RescaledOutput {
  const int32_t* table;
  Output output;

  template <int N>
  INGOT_INLINE void operator()(Int<N>, int pixel, int channel, Vec x) const {
    constexpr int kPadded = divideUp(L::kChannels, kLanes) * kLanes;
    float sums[kLanes];
    store(sums, x);
    forVectors<N>([&](int i, auto lanes) INGOT_LAMBDA {
      const Sums sum = Sums::load(sums + i) + Sums::load(table + channel + i);
      output(lanes, output.place(pixel) + (channel + i), sum,
             Output::factorAt(table + kPadded + channel + i, kPadded));
    });
  }
};

template <class L, class Output>
INGOT_INLINE RescaledOutput<L, Output> rescaledOutput(const int32_t* table, Output output) {
  return {table, output};
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
