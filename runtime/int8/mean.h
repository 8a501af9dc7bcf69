// The integer average over a whole image, which can take its input a few rows at a time.
#pragma once

#include "output.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `pixels` counts the input's. Between calls `sums`, of whole vectors, holds the totals so far.
template <class In, int Pixels, int Channels, class T, class Output, class Factor>
INGOT_KERNEL void meanInt8(const T* in, int32_t* sums, Output output, int inputZero,
                           Factor multiplier, Range pixels) {
  forVectors<Channels>([&](int channel, auto lanes) INGOT_LAMBDA {
    constexpr int kUsed = decltype(lanes)::kValue;
    IntVec sum =
        pixels.begin == 0 ? IntVec::splat(-inputZero * Pixels) : IntVec::load(sums + channel);
    for (int pixel = pixels.begin; pixel < pixels.end; ++pixel) {
      sum = sum + loadLanes<kUsed>(In::pixel(in, pixel) + channel);
    }
    if (pixels.end < Pixels) {
      sum.store(sums + channel);
    } else {
      output(lanes, output.place(0) + channel, sum, factorOf(multiplier));
    }
  });
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
