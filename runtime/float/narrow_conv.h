// Convolutions with too few output channels to fill a vector. The lanes run along a row of the
// window instead, which lies in one piece, and are summed at the end.
#pragma once

#include "../image.h"
#include "sum.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The weights are a vector of biases, then [window rows][channels][the row, in whole vectors].
template <class L, int Pixels>
struct NarrowTile {
  using X = typename L::X;
  static constexpr int kChannels = L::kOutChannels, kRun = X::kTaps * L::kInChannels;
  static constexpr int kPaddedRun = divideUp(kRun, kStoredLanes) * kStoredLanes;

  Vec sums[Pixels][kChannels];
  LongSums<runOfProducts(L::Y::kTaps* kPaddedRun / kLanes), Pixels, kChannels> longSums;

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
    longSums.count(1, sums);
  }

  // With Clipped, only the taps that fall inside the row.
  template <bool Clipped>
  INGOT_INLINE void addRow(const float* line, const float* weights, int x) {
    ptrdiff_t first = ptrdiff_t{X::input(x)} * L::kInChannels;  // Not const, for GCC 7.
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
  INGOT_INLINE void finish(Vec biases, const Output& output, int pixel) {
    longSums.finish(sums);
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) {
      Vec totals = splat(0);
      unrolled<kChannels>([&](auto c) INGOT_LAMBDA {
        const Vec total = foldLanes(sums[m][decltype(c)::kValue],
                                    [](Vec a, Vec b) INGOT_LAMBDA { return add(a, b); });
        totals = decltype(c)::kValue == 0 ? total : firstLanes(c, totals, total);
      });
      output(Int<kChannels>{}, pixel + m, 0, add(totals, biases));
    }
  }
};

template <class L, int Pixels, class Output>
INGOT_INLINE void narrowPixels(const float* in, const float* weights, const Output& output, int row,
                               int x) {
  using Y = typename L::Y;
  const int y = digit<1, Y::kOut>(row), image = digit<Y::kOut, L::kBatch>(row) * Y::kIn;
  NarrowTile<L, Pixels> tile;
  for (Range taps = Y::taps(y); taps.begin < taps.end; ++taps.begin) {
    tile.template addRow<Pixels == 1>(
        L::In::row(in, image + Y::input(y, taps.begin)),
        weights + kStoredLanes + taps.begin * tile.kChannels * tile.kPaddedRun, x);
  }
  tile.finish(load(weights), output, row * L::X::kOut + x);
}

// `pixels` is whole rows.
template <class L, class Output>
INGOT_KERNEL void narrowConv(const float* in, const float* weights, Output output, Range pixels) {
  using X = typename L::X;
  for (int row = pixels.begin / X::kOut; row < pixels.end / X::kOut; ++row) {
    for (int x = 0; x < X::kOut;) {
      if (x >= X::kInnerBegin && x + L::kTilePixels <= X::kInnerEnd) {
        narrowPixels<L, L::kTilePixels>(in, weights, output, row, x);
        x += L::kTilePixels;
      } else {
        narrowPixels<L, 1>(in, weights, output, row, x++);
      }
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
