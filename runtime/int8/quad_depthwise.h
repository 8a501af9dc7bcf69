// Depthwise int8 convolution on the dot product of four bytes. Four input rows are interleaved into
// a plane of quads, so that one product covers four vertical taps, for kTileRows output rows.
//
// L is as in conv.h, but a range of pixels is whole rows. A block is the kBlock channels that are
// staged at a time: all of them, or a multiple of 64. L also has:
//   kStagedStride  the quads from one column of a plane to the next
//   kPlaneBytes
//   kParts         2 where each weight has nine bits, and is stored as the sum of two bytes
//
// The weights come in panels of 16 channels: int32 biases, which make up for the raised inputs; a
// quad for each part, plane, horizontal tap, tile row and channel; and int32 multipliers.
#pragma once

#include "output.h"
#include "staging.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L>
class QuadDepthwise {
  using X = typename L::X;
  using Y = typename L::Y;

 public:
  static INGOT_INLINE void fillSides(int8_t inputZero, int8_t* planes) {
    for (int plane = 0; plane < kPlanes; ++plane, planes += L::kPlaneBytes) {
      fillRaised<kLeft * kColumnBytes>(inputZero, planes);
      fillRight(inputZero, planes);
    }
  }

  // For `rows` output rows from `y` on, of `Channels` channels.
  template <int Channels, int Plane = 0>
  static INGOT_INLINE void stage(const int8_t* in, int image, int y, int rows, int8_t inputZero,
                                 int8_t* planes) {
    constexpr int kCount = lesser(kInputRows - 4 * Plane, 4);
    constexpr int kRun = kFlat ? kInside * Channels : Channels;
    int8_t padding[ByteVec::kLanes];
    ByteVec::splat(inputZero).store(padding);
    // A row of padding is one vector, which a mask of zero keeps every offset at.
    const int8_t* sources[kCount];
    ptrdiff_t masks[kCount];
    INGOT_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const int tap = 4 * Plane + i, row = Y::input(y, tap);
      const bool inside = Y::inside(row) && tap < (rows - 1) * Y::kStride + Y::kTaps;
      sources[i] = inside ? L::In::row(in, image * Y::kIn + row) : padding;
      masks[i] = -ptrdiff_t{inside};
    }
    int8_t* to = planes + kLeft * kColumnBytes;
    INGOT_NO_UNROLL
    for (ptrdiff_t x = 0; x < (kFlat ? 1 : kInside); ++x, to += kColumnBytes) {
      forVectors<kRun, ByteVec::kLanes>([&](int c, auto lanes) INGOT_LAMBDA {
        ByteVec vectors[4];
        INGOT_UNROLL
        for (int i = 0; i < 4; ++i) {
          const ptrdiff_t offset = (x * L::In::kPixelStride + c) & masks[i % kCount];
          vectors[i] =
              raised(loadLanes<decltype(lanes)::kValue, ByteVec>(sources[i % kCount] + offset));
        }
        storeInterleaved(to + 4 * c, vectors);
      });
    }
    // The last vector may have reached into the padding.
    if constexpr (kRun % ByteVec::kLanes != 0 && L::kStagedStride % ByteVec::kLanes != 0)
      fillRight(inputZero, planes);
    if constexpr (Plane + 1 < kPlanes) {
      stage<Channels, Plane + 1>(in, image, y, rows, inputZero, planes + L::kPlaneBytes);
    }
  }

  // One vector of channels along `rows` output rows.
  template <int Lanes, class Output>
  static INGOT_INLINE void slide(const int8_t* planes, const int8_t* weights, int channel, int row,
                                 int rows, const Output& output) {
    constexpr ptrdiff_t kPanelBytes = kSummedBytes + 64 * Output::kFactorWords;
    weights += quotient<16>(channel) * kPanelBytes + digit<1, 16>(channel) * 4;
    typename Output::Place starts[kRows];
    INGOT_UNROLL
    for (int r = 0; r < kRows; ++r)
      starts[r] = output.place((row + lesser(r, rows - 1)) * X::kOut) + channel;
    const auto multiplier = Output::factorAt(at<int32_t>(weights + kSummedBytes), 16);
    INGOT_NO_UNROLL
    for (ptrdiff_t x = 0; x < X::kOut; x += kPixels) {
      IntVec sums[kRows][kPixels];
      multiply(planes + x * X::kStride * kColumnBytes, opaque(weights), sums);
      INGOT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        if (r > 0 && r >= rows) break;
        INGOT_UNROLL
        for (int p = 0; p < kPixels; ++p) {
          if (p == X::kOut % kPixels && p > 0 && x + p == X::kOut) break;
          output(Int<Lanes>{}, output.along(starts[r], x + p), sums[r][p], multiplier);
        }
      }
    }
  }

 private:
  static constexpr int kRows = L::kTileRows, kPixels = L::kTilePixels;
  static constexpr int kInputRows = (kRows - 1) * Y::kStride + Y::kTaps;
  static constexpr int kPlanes = divideUp(kInputRows, 4);
  static constexpr int kColumnBytes = 4 * L::kStagedStride;
  static constexpr int kPaddedWidth = (X::kOut - 1) * X::kStride + X::kSpan;
  static constexpr int kLeft = lesser(X::kPad, kPaddedWidth);
  static constexpr int kInside = lesser(X::kIn, kPaddedWidth - kLeft);
  // Whether a row is staged as one run.
  static constexpr bool kFlat = L::kBlock == L::kOutChannels && L::kStagedStride == L::kBlock &&
                                L::In::kPixelStride == L::kBlock;
  static constexpr ptrdiff_t kSummedBytes = 64 * (1 + L::kParts * kPlanes * X::kTaps * kRows);

  static INGOT_INLINE void fillRight(int8_t inputZero, int8_t* plane) {
    fillRaised<(kPaddedWidth - kLeft - kInside) * kColumnBytes>(
        inputZero, plane + (kLeft + kInside) * kColumnBytes);
  }

  static INGOT_INLINE void multiply(const int8_t* planes, const int8_t* weights,
                                    IntVec (&sums)[kRows][kPixels]) {
    INGOT_UNROLL
    for (int i = 0; i < kRows * kPixels; ++i) {
      sums[i / kPixels][i % kPixels] = IntVec::load(at<int32_t>(weights));
    }
    weights += 64;
    INGOT_NO_UNROLL
    for (int plane = 0; plane < L::kParts * kPlanes; ++plane, planes += L::kPlaneBytes) {
      if (L::kParts > 1 && plane == kPlanes) planes -= kPlanes * L::kPlaneBytes;
      INGOT_NO_UNROLL
      for (int tap = 0; tap < X::kTaps; ++tap, weights += 64 * kRows) {
        IntVec held[kRows];
        INGOT_UNROLL
        for (int r = 0; r < kRows; ++r) held[r] = IntVec::load(at<int32_t>(weights + 64 * r));
        // Seeing that windows overlap, GCC would pass their columns from register to register.
        const int8_t* first = opaque(planes + ptrdiff_t{tap} * X::kDilation * kColumnBytes);
        INGOT_UNROLL
        for (ptrdiff_t p = 0; p < kPixels; ++p) {
          const IntVec quads = IntVec::load(at<int32_t>(first + p * X::kStride * kColumnBytes));
          INGOT_UNROLL
          for (int r = 0; r < kRows; ++r) sums[r][p] = addQuadProducts(sums[r][p], quads, held[r]);
        }
      }
    }
    INGOT_UNROLL
    for (int i = 0; i < kRows * kPixels; ++i) finishQuadSums(sums[i / kPixels][i % kPixels]);
  }
};

template <class L, class Output>
INGOT_KERNEL void quadDepthwise(const int8_t* in, const int8_t* weights, Output output,
                                int8_t inputZero, void* scratch, Range pixels, Range blocks) {
  using Layer = QuadDepthwise<L>;
  constexpr int kChannels = L::kOutChannels, kEach = IntVec::kLanes, kWidth = L::X::kOut;
  int8_t* planes = at<int8_t>(scratch);
  Layer::fillSides(inputZero, planes);
  for (int block = blocks.begin; block < blocks.end; ++block) {
    const int first = block * L::kBlock, end = lesser(first + L::kBlock, kChannels);
    for (int row = quotient<kWidth>(pixels.begin), rows; row * kWidth < pixels.end; row += rows) {
      const int image = digit<L::Y::kOut, L::kBatch>(row), y = row - image * L::Y::kOut;
      rows = lesser(L::kTileRows, lesser(L::Y::kOut - y, quotient<kWidth>(pixels.end) - row));
      if (kChannels % L::kBlock == 0 || end < kChannels) {
        Layer::template stage<L::kBlock>(in + first, image, y, rows, inputZero, planes);
      } else if constexpr (kChannels % L::kBlock != 0) {
        Layer::template stage<kChannels % L::kBlock>(in + first, image, y, rows, inputZero, planes);
      }
      int channel = first;
      const auto slide = [&](auto lanes) INGOT_LAMBDA {
        Layer::template slide<decltype(lanes)::kValue>(planes + 4 * (channel - first), weights,
                                                       channel, row, rows, output);
      };
      if constexpr (kChannels >= kEach) {
        INGOT_NO_UNROLL
        for (; channel + kEach <= end; channel += kEach) slide(Int<kEach>{});
      }
      if constexpr (kChannels % kEach != 0) {
        if (channel < end) slide(Int<kChannels % kEach>{});
      }
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
