// Dense and grouped convolution, and the matrix product as its one-tap case.
#pragma once

#include "../image.h"
#include "product_tile.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Count>
constexpr float kZeros[Count] = {};

// The windows of a tile of output pixels, which may lie in several rows.
template <class L, int Pixels>
struct ConvWindows {
  using X = typename L::X;
  using Y = typename L::Y;
  using In = typename L::In;
  static constexpr int kChannels = L::kInChannels, kChannelStride = L::kChannelStride;

  int image[Pixels], top[Pixels], left[Pixels];  // `image` is the first row of the pixel's image.
  bool inner = true;

  INGOT_INLINE explicit ConvWindows(int first) {
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) {
      const int x = digit<1, X::kOut>(first + m), y = digit<X::kOut, Y::kOut>(first + m);
      image[m] = digit<X::kOut * Y::kOut, L::kBatch>(first + m) * Y::kIn;
      top[m] = Y::input(y);
      left[m] = X::input(x);
      inner &= (int{X::inner(x)} & int{Y::inner(y)}) != 0;
    }
  }

  INGOT_INLINE const float* source(const float* in, int m, int ky, int kx) const {
    return In::row(in, image[m] + top[m] + ky * Y::kDilation) +
           ptrdiff_t{left[m] + kx * X::kDilation} * In::kPixelStride;
  }

  template <class Tile>
  INGOT_INLINE void accumulateInner(Tile& tile, const float* in) const {
    constexpr int kTapStride = X::kDilation * In::kPixelStride;
    constexpr int kTapsInRun =
        kChannels == 1 || kTapStride == kChannels * kChannelStride ? X::kTaps : 1;
    constexpr int kStep = kChannels == 1 ? kTapStride : kChannelStride;
    const float* corners[Pixels];
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) corners[m] = source(in, m, 0, 0);
    INGOT_NO_UNROLL
    for (int ky = 0; ky < Y::kTaps; ++ky) {
      const ptrdiff_t down = In::kRing ? 0 : ptrdiff_t{ky} * Y::kDilation * In::kRowStride;
      if constexpr (In::kRing) {
        INGOT_UNROLL
        for (int m = 0; m < Pixels; ++m) corners[m] = source(in, m, ky, 0);
      }
      INGOT_NO_UNROLL
      for (ptrdiff_t kx = 0; kx < X::kTaps; kx += kTapsInRun) {
        tile.template accumulate<kTapsInRun * kChannels>([&](int m, ptrdiff_t k) INGOT_LAMBDA {
          return corners[m] + (down + kx * kTapStride + k * kStep);
        });
      }
    }
  }

  // Taps in the padding read zeros.
  template <class Tile>
  INGOT_INLINE void accumulateBorder(Tile& tile, const float* in) const {
    INGOT_NO_UNROLL
    for (int ky = 0; ky < Y::kTaps; ++ky) {
      INGOT_NO_UNROLL
      for (int kx = 0; kx < X::kTaps; ++kx) {
        const float* sources[Pixels];
        bool inside[Pixels], any = false;
        INGOT_UNROLL
        for (int m = 0; m < Pixels; ++m) {
          inside[m] = (int{Y::inside(top[m] + ky * Y::kDilation)} &
                       int{X::inside(left[m] + kx * X::kDilation)}) != 0;
          sources[m] = inside[m] ? source(in, m, ky, kx) : kZeros<kChannels>;
          any |= inside[m];
        }
        if (!any) {
          tile.skip(kChannels);
          continue;
        }
        tile.template accumulate<kChannels>([&](int m, ptrdiff_t k) INGOT_LAMBDA {
          return sources[m] + (kChannelStride == 1 || inside[m] ? k * kChannelStride : 0);
        });
      }
    }
  }
};

template <class L, int Pixels, int Channels, class Weight, class Output>
INGOT_INLINE void convTile(const float* in, const Weight* weights, const Output& output, int pixel,
                           int channel) {
  using X = typename L::X;
  using Y = typename L::Y;
  ProductTile<Pixels, Channels, L::kWeightStride, Weight> tile(weights);
  if constexpr (X::kIdentity && Y::kIdentity) {
    const float* sources[Pixels];
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) sources[m] = L::In::pixel(in, pixel + m);
    tile.template accumulate<L::kInChannels>(
        [&](int m, ptrdiff_t k) INGOT_LAMBDA { return sources[m] + k * L::kChannelStride; });
  } else {
    const ConvWindows<L, Pixels> windows(pixel);
    if (windows.inner) {
      windows.accumulateInner(tile, in);
    } else {
      if constexpr (X::kPadded || Y::kPadded) windows.accumulateBorder(tile, in);
    }
  }
  tile.finish(output, pixel, channel);
}

// L's channel counts are those of one group, and blocks are numbered through the groups. Each block
// of weights passes over kChunkPixels pixels, whose input stays in the cache meanwhile.
template <class L, class Weight, class Output>
INGOT_KERNEL void conv(const float* in, const Weight* weights, Output output, Range pixels,
                       Range blocks) {
  constexpr int kBlocks = divideUp(L::kOutChannels, L::kTileChannels);
  constexpr ptrdiff_t kRows = L::Y::kTaps * L::X::kTaps * L::kInChannels + 1;
  constexpr int kPadded = divideUp(L::kOutChannels, kLanes) * kLanes;
  const int firstGroup = L::kGroups == 1 ? 0 : blocks.begin / kBlocks;
  const int endGroup = L::kGroups == 1 ? 1 : divideUp(blocks.end, kBlocks);
  for (int first = pixels.begin; first < pixels.end; first += L::kChunkPixels) {
    const Range chunk{first, lesser(first + L::kChunkPixels, pixels.end)};
    for (int group = firstGroup; group < endGroup; ++group) {
      const float* groupIn = in + ptrdiff_t{group} * L::kInChannels * L::kChannelStride;
      const Range own{greater(blocks.begin - group * kBlocks, 0), blocks.end - group * kBlocks};
      forEachBlock<L::kOutChannels, L::kTileChannels>(own, [&](auto channels, int c) INGOT_LAMBDA {
        const int channel = group * L::kOutChannels + c;
        const Weight* block =
            weights + (L::kWeightStride == 0 ? (group * kPadded + c) * kRows : channel);
        forEachTile<L::kTilePixels, L::kTailPixels>(chunk, [&](auto count, int pixel) INGOT_LAMBDA {
          convTile<L, decltype(count)::kValue, decltype(channels)::kValue>(groupIn, block, output,
                                                                           pixel, channel);
        });
      });
    }
  }
}

template <class Output>
struct FromRow {
  Output output;
  int first;

  template <class Lanes>
  INGOT_INLINE void operator()(Lanes n, int row, int column, Vec x) const {
    output(n, first + row, column, x);
  }
};

// A batch of products. L::left and L::right give where each one's matrices start.
template <class L, class Output>
INGOT_KERNEL void matmul(const float* left, const float* right, Output output, Range batch,
                         Range blocks) {
  constexpr int kRows = L::X::kOut;
  for (int i = batch.begin; i < batch.end; ++i) {
    conv<L>(left + L::left(i), right + L::right(i), FromRow<Output>{output, i * kRows}, {0, kRows},
            blocks);
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
