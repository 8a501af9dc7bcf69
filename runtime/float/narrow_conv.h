// Convolutions with too few output channels to fill a vector. The lanes run along a row of the
// window instead, which lies in one piece, and are summed at the end.
#pragma once

#include "../image.h"
#include "vectors.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The weights are a vector of biases, then [window rows][channels][the row, in whole vectors].
template <class L, int Pixels>
struct NarrowTile {
  using X = typename L::X;
  static constexpr int kChannels = L::kOutChannels, kRun = X::kTaps * L::kInChannels;
  static constexpr int kPaddedRun = divideUp(kRun, kLanes) * kLanes;

  Vec sums[Pixels][kChannels];

  INGOT_INLINE NarrowTile() {
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kChannels; ++i) sums[i / kChannels][i % kChannels] = splat(0);
  }

  template <class Lanes>
  INGOT_INLINE void step(Lanes n, const float* in, const float* weights) {
    Vec factors[kChannels];
    INGOT_UNROLL
    for (int c = 0; c < kChannels; ++c) factors[c] = load(n, weights + c * kPaddedRun);
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) {
      const Vec x = load(n, in + m * X::kStride * L::kInChannels);
      INGOT_UNROLL
      for (int c = 0; c < kChannels; ++c) sums[m][c] = mulAdd(x, factors[c], sums[m][c]);
    }
  }

  // With Clipped, only the taps that fall inside the row.
  template <bool Clipped>
  INGOT_INLINE void addRow(const float* line, const float* weights, int x) {
    const ptrdiff_t first = ptrdiff_t{X::input(x)} * L::kInChannels;
    const auto at = [&](auto n, int k) INGOT_LAMBDA { step(n, line + (first + k), weights + k); };
    if constexpr (Clipped) {
      const Range taps = X::taps(x);
      const int end = taps.end * L::kInChannels;
      int k = taps.begin * L::kInChannels;
      for (; k + kLanes <= end; k += kLanes) at(Int<kLanes>{}, k);
      if constexpr (L::kInChannels % kLanes != 0) {
        for (int i = 0; i < kLanes - 1 && k + i < end; ++i) at(Int<1>{}, k + i);
      }
    } else {
      forEachBlock<kRun>(at);
    }
  }

  template <class Output>
  INGOT_INLINE void finish(Vec biases, const Output& output, int pixel) const {
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) {
      float totals[kChannels];
      INGOT_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        store<1>(totals + c,
                 foldLanes(sums[m][c], [](Vec a, Vec b) INGOT_LAMBDA { return add(a, b); }));
      }
      output(Int<kChannels>{}, pixel + m, 0, add(load<kChannels>(totals), biases));
    }
  }
};

// `pixels` is whole rows.
template <class L, class Output>
INGOT_KERNEL void narrowConv(const float* in, const float* weights, Output output, Range pixels) {
  using X = typename L::X;
  using Y = typename L::Y;
  for (int row = pixels.begin / X::kOut; row < pixels.end / X::kOut; ++row) {
    const int y = digit<1, Y::kOut>(row), image = digit<Y::kOut, L::kBatch>(row) * Y::kIn;
    const auto compute = [&](auto count, int x) INGOT_LAMBDA {
      constexpr int kCount = decltype(count)::kValue;
      NarrowTile<L, kCount> tile;
      for (Range taps = Y::taps(y); taps.begin < taps.end; ++taps.begin) {
        tile.template addRow<kCount == 1>(
            L::In::row(in, image + Y::input(y, taps.begin)),
            weights + kLanes + taps.begin * tile.kChannels * tile.kPaddedRun, x);
      }
      tile.finish(load(weights), output, row * X::kOut + x);
      return kCount;
    };
    for (int x = 0; x < X::kOut;) {
      const bool inner = x >= X::kInnerBegin && x + L::kTilePixels <= X::kInnerEnd;
      x += inner ? compute(Int<L::kTilePixels>{}, x) : compute(Int<1>{}, x);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
