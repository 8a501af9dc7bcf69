// Dense and grouped convolution, and the matrix product as its one-tap case.
#pragma once

#include "../image.h"
#include "../parts.h"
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
  static constexpr int kTapStride = X::kDilation * In::kPixelStride;

  struct Corner {
    int image, top, left;  // `image` is the first row of the pixel's image.

    INGOT_INLINE const float* source(const float* in, int ky, int kx) const {
      return In::row(in, image + top + ky * Y::kDilation) +
             ptrdiff_t{left + kx * X::kDilation} * In::kPixelStride;
    }
  };

  static INGOT_INLINE Corner cornerOf(int pixel) {
    const int row = quotient<X::kOut>(pixel), image = L::kBatch == 1 ? 0 : quotient<Y::kOut>(row);
    return {image * Y::kIn, Y::input(row - image * Y::kOut), X::input(pixel - row * X::kOut)};
  }

  static INGOT_INLINE bool isInside(const Corner& corner, int pixels) {
    return Y::inside(corner.top) && Y::inside(corner.top + Y::kSpan - 1) &&
           X::inside(corner.left) &&
           X::inside(corner.left + (pixels - 1) * X::kStride + X::kSpan - 1);
  }

  static INGOT_INLINE bool staysInRow(const Corner& corner) {
    return corner.left <= X::input(X::kOut - Pixels);
  }

  static INGOT_INLINE bool meetsPadding(int first) {
    const Corner corner = cornerOf(first);
    if (X::kPadded || staysInRow(corner)) return !staysInRow(corner) || !isInside(corner, Pixels);
    bool inside = true;
    for (int m = 0; Y::kPadded && m < Pixels; ++m) inside &= isInside(cornerOf(first + m), 1);
    return !inside;
  }

  // Where one row of each pixel's window starts, in a tile that meets no padding.
  static INGOT_INLINE void findRows(const float* (&rows)[Pixels], const float* in, int first,
                                    int ky) {
    const Corner corner = cornerOf(first);
    if (X::kPadded || (X::kOut >= 2 * Pixels && staysInRow(corner))) {
      INGOT_UNROLL
      for (int m = 0; m < Pixels; ++m) {
        // Seeing that windows overlap, a compiler would keep their inputs in the sums' registers.
        rows[m] = opaque(corner.source(in, ky, 0) + m * X::kStride * In::kPixelStride);
      }
    } else {
      INGOT_UNROLL
      for (int m = 0; m < Pixels; ++m) rows[m] = cornerOf(first + m).source(in, ky, 0);
    }
  }

  // One row of the window: input(m, offset) is the address so far into pixel m's.
  template <class Tile, class Input>
  static INGOT_INLINE void accumulateRow(Tile& tile, Input input) {
    constexpr int kRow = X::kTaps * kChannels;
    // A long sum's runs must end where they do at the border, which goes tap by tap.
    constexpr bool kByTap = Tile::kRun != 0 && (X::kPadded || Y::kPadded);
    if constexpr (!kByTap && (kChannels == 1 || kTapStride == kChannels * kChannelStride)) {
      constexpr int kStep = kChannels == 1 ? kTapStride : kChannelStride;
      tile.template accumulate<kRow>([&](int m, ptrdiff_t k)
                                         INGOT_LAMBDA { return input(m, k * kStep); });
    } else {
      INGOT_NO_UNROLL
      for (ptrdiff_t kx = 0; kx < X::kTaps; ++kx) {
        tile.template accumulate<kChannels>([&](int m, ptrdiff_t k) INGOT_LAMBDA {
          return input(m, kx * kTapStride + k * kChannelStride);
        });
      }
    }
  }

  template <class Tile>
  static INGOT_INLINE void accumulateInner(Tile& tile, const float* in, int first) {
    const float* rows[Pixels];
    if constexpr (!In::kRing) findRows(rows, in, first, 0);
    INGOT_NO_UNROLL
    for (int ky = 0; ky < Y::kTaps; ++ky) {
      const ptrdiff_t down = In::kRing ? 0 : ptrdiff_t{ky} * Y::kDilation * In::kRowStride;
      if constexpr (In::kRing) findRows(rows, in, first, ky);
      accumulateRow(
          tile, [&](int m, ptrdiff_t offset) INGOT_LAMBDA { return rows[m] + (down + offset); });
    }
  }

  // Taps in the padding read zeros.
  template <class Tile>
  static INGOT_INLINE void accumulateBorder(Tile& tile, const float* in, int first) {
    Corner corners[Pixels];
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) corners[m] = cornerOf(first + m);
    INGOT_NO_UNROLL
    for (int ky = 0; ky < Y::kTaps; ++ky) {
      INGOT_NO_UNROLL
      for (int kx = 0; kx < X::kTaps; ++kx) {
        const float* sources[Pixels];
        bool inside[Pixels], any = false;
        INGOT_UNROLL
        for (int m = 0; m < Pixels; ++m) {
          inside[m] = (int{Y::inside(corners[m].top + ky * Y::kDilation)} &
                       int{X::inside(corners[m].left + kx * X::kDilation)}) != 0;
          sources[m] = inside[m] ? corners[m].source(in, ky, kx) : kZeros<kChannels>;
          any |= inside[m];
        }
        if (!any) {
          tile.template skip<kChannels>();
          continue;
        }
        tile.template accumulate<kChannels>([&](int m, ptrdiff_t k) INGOT_LAMBDA {
          return sources[m] + (kChannelStride == 1 || inside[m] ? k * kChannelStride : 0);
        });
      }
    }
  }
};

template <class L, int Pixels, int Channels, class Weight, class Output, class... Depth>
INGOT_INLINE void convTile(const float* in, const Weight* weights, uintptr_t ahead, int fetchBytes,
                           const Output& output, int pixel, int channel, Depth... depth) {
  using X = typename L::X;
  using Y = typename L::Y;
  using In = typename L::In;
  ProductTile<L, Pixels, Channels, Weight> tile(weights, ahead, fetchBytes);
  if constexpr (X::kIdentity && Y::kIdentity) {
    // GCC would otherwise step a pointer for each pixel from tile to tile, and spill them.
    const float *first = kUnrollsByHand ? opaque(In::pixel(in, pixel)) : In::pixel(in, pixel),
                *sources[Pixels];
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) {
      sources[m] = L::kWraps ? In::pixel(in, pixel + m) : first + ptrdiff_t{m} * In::kPixelStride;
    }
    tile.template accumulate<L::kInChannels>(
        [&](int m, ptrdiff_t k) INGOT_LAMBDA { return sources[m] + k * L::kChannelStride; },
        depth...);
  } else {
    using Windows = ConvWindows<L, Pixels>;
    if constexpr (X::kPadded && X::kInnerBegin + Pixels > X::kInnerEnd) {
      Windows::accumulateBorder(tile, in, pixel);
    } else if (!Windows::meetsPadding(pixel)) {
      Windows::accumulateInner(tile, in, pixel);
    } else {
      if constexpr (X::kPadded || Y::kPadded) Windows::accumulateBorder(tile, in, pixel);
    }
  }
  tile.finish(output, pixel, channel);
}

// A function of its own for each size, or compilers would run out of registers.
template <class L, int Pixels, int Channels, class... Arguments>
INGOT_KERNEL void lastTile(Arguments... arguments) {
  convTile<L, Pixels, Channels>(arguments...);
}

template <class L, int Most, int Channels, class... Arguments>
INGOT_INLINE void lastTileOf(int pixels, Arguments... arguments) {
  if constexpr (Most > 0) {
    if (pixels == Most) return lastTile<L, Most, Channels>(arguments...);
    lastTileOf<L, Most - 1, Channels>(pixels, arguments...);
  }
}

// The block of channels that starts at `c` in its group.
template <class L, int Channels, class Weight, class Output, class... Depth>
INGOT_INLINE void convBlock(const float* in, const Weight* weights, const Output& output,
                            Range pixels, int group, int c, Depth... depth) {
  constexpr ptrdiff_t kRows = L::Y::kTaps * L::X::kTaps * L::kInChannels + 1;
  constexpr int kPadded = divideUp(L::kOutChannels, kStoredLanes) * kStoredLanes;
  const int inPanel = digit<kLanes, kStoredLanes / kLanes>(c) * kLanes;
  int channel = group * L::kOutChannels + c;  // Not const, at which GCC 7 fails in a lambda.
  const Weight* block =
      weights +
      (L::kWeightStride == 0 ? (group * kPadded + c - inPanel) * kRows + inPanel : channel);
  // While this block is in use, its tiles share out the fetching of the next one.
  uintptr_t ahead = bitCast<uintptr_t>(block) + sizeof(Weight) * kRows * L::kTileChannels;
  int fetchBytes = L::kFetchBytes;
  if constexpr (L::kTailPixels < 0 && L::kFetchBytes > 0) {
    const int count = pixels.end - pixels.begin;
    fetchBytes =
        lesser(fetchBytes, divideUp(4 * L::kTileChannels, divideUp(count, L::kTilePixels)));
  }
  forEachTile<L::kTilePixels, L::kTailPixels>(pixels, [&](auto count, int pixel) INGOT_LAMBDA {
    convTile<L, decltype(count)::kValue, Channels>(in, block, ahead, fetchBytes, output, pixel,
                                                   channel, depth...);
    ahead += static_cast<uintptr_t>(kRows * fetchBytes);
  });
  // A negative tail stands for any.
  if constexpr (L::kTailPixels < 0) {
    const int left = (pixels.end - pixels.begin) % L::kTilePixels;
    lastTileOf<L, L::kTilePixels - 1, Channels>(left, in, block, ahead, fetchBytes, output,
                                                pixels.end - left, channel, depth...);
  }
}

// L's channel counts are those of one group, and blocks are numbered through the groups. Each block
// of weights passes over kChunkPixels pixels, whose input stays in the cache meanwhile. A
// matrix product may be given a depth that is less than L's.
template <class L, class Weight, class Output, class... Depth>
INGOT_KERNEL void conv(const float* in, const Weight* weights, Output output, Range pixels,
                       Range blocks, Depth... depth) {
  constexpr int kBlocks = divideUp(L::kOutChannels, L::kTileChannels);
  const int firstGroup = L::kGroups == 1 ? 0 : blocks.begin / kBlocks;
  const int endGroup = L::kGroups == 1 ? 1 : divideUp(blocks.end, kBlocks);
  for (int first = pixels.begin; first < pixels.end; first += L::kChunkPixels) {
    const Range chunk{first, lesser(first + L::kChunkPixels, pixels.end)};
    for (int group = firstGroup; group < endGroup; ++group) {
      const float* groupIn = in + ptrdiff_t{group} * L::kInChannels * L::kChannelStride;
      const Range own{greater(blocks.begin - group * kBlocks, 0), blocks.end - group * kBlocks};
      forEachBlock<L::kOutChannels, L::kTileChannels>(own, [&](auto channels, int c) INGOT_LAMBDA {
        convBlock<L, decltype(channels)::kValue>(groupIn, weights, output, chunk, group, c,
                                                 depth...);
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

// The same, on a range of rows that are numbered through the batch.
template <class L, class Output, class... Depth>
INGOT_KERNEL void matmulRows(const float* left, const float* right, Output output, Range rows,
                             Range blocks, Depth... depth) {
  constexpr int kRows = L::X::kOut;
  for (int i = quotient<kRows>(rows.begin); i * kRows < rows.end; ++i) {
    conv<L>(left + L::left(i), right + L::right(i), FromRow<Output>{output, i * kRows},
            {greater(rows.begin - i * kRows, 0), lesser(rows.end - i * kRows, kRows)}, blocks,
            depth...);
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
