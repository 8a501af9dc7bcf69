// Copies of the input for a chunk of output pixels, with unsigned bytes and the padding written
// out. A window is then kSegments runs of kSegmentBytes each, at the same distances for all pixels.
//
// Beside the geometry, L has:
//   kChunk         the most pixels at a time, a multiple of kTilePixels
//   kStagedStride  the bytes from one pixel to the next in the copy
//   kBandRows      0, or the rows that each vertical tap has to itself, where taps lie far apart
#pragma once

#include "../isa/quads.h"
#include "vectors.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// These two may write up to a vector more.
template <int Count>
INGOT_INLINE void copyRaised(const int8_t* from, int8_t* to) {
  forVectors<Count, ByteVec::kLanes>([&](int i, auto lanes) INGOT_LAMBDA {
    raised(loadLanes<decltype(lanes)::kValue, ByteVec>(from + i)).store(to + i);
  });
}

template <int Count>
INGOT_INLINE void fillRaised(int8_t value, int8_t* to) {
  for (int i = 0; i < Count; i += ByteVec::kLanes) raised(ByteVec::splat(value)).store(to + i);
}

struct Span {
  int8_t *begin, *end;
};

// For windows of one tap without padding: only the pixels that are read, side by side.
template <class L>
class StagedPixels {
 public:
  static constexpr int kSegments = 1, kSegmentBytes = L::kInChannels / L::kGroups;

  INGOT_INLINE StagedPixels(const int8_t* in, Range pixels, int8_t /*inputZero*/, void* scratch)
      : bytes_(at<int8_t>(scratch)) {
    constexpr bool kPointwise = L::X::kIdentity && L::Y::kIdentity;
    constexpr int kWhole = divideUp(L::kInChannels, ByteVec::kLanes) * ByteVec::kLanes;
    constexpr bool kReadsOn = kPointwise && !L::In::kRing &&
                              L::In::kPixelStride == L::kInChannels && kWhole > L::kInChannels &&
                              ByteVec::kLanes < 64;
    Cursor<L> cursor(pixels.begin);
    int8_t* to = bytes_;
    INGOT_NO_UNROLL
    for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, cursor.advance()) {
      const int8_t* from = kPointwise ? L::In::pixel(in, pixel) : cursor.input(in, 0);
      // Without masks, part of a vector is slow to load.
      if (kReadsOn && pixel + divideUp(kWhole, L::kInChannels) <= pixels.end) {
        copyRaised<kWhole>(from, to);
      } else {
        copyRaised<L::kInChannels>(from, to);
      }
      to += L::kStagedStride;
    }
    end_ = to;
  }

  INGOT_INLINE Span bytes() const { return {bytes_, end_}; }

  // Of pixel `first + p` of the chunk. Those that only fill up the last tile hold anything.
  INGOT_INLINE const int8_t* window(int first, int p) const {
    return bytes_ + ptrdiff_t{first} * L::kStagedStride + ptrdiff_t{p} * L::kStagedStride;
  }
  static constexpr ptrdiff_t stepAfter(int) { return 0; }

 private:
  int8_t *bytes_, *end_;
};

// For any other window: whole rows, and before them a table of where each pixel's window starts.
template <class L>
class StagedRows {
  using X = typename L::X;
  using Y = typename L::Y;
  static constexpr int kInputs = L::kInChannels / L::kGroups;
  static constexpr int kSegmentsAcross = X::kDilation * L::kStagedStride == kInputs ? 1 : X::kTaps;

 public:
  static constexpr int kSegments = Y::kTaps * kSegmentsAcross;
  static constexpr int kSegmentBytes = X::kTaps / kSegmentsAcross * kInputs;

  INGOT_INLINE StagedRows(const int8_t* in, Range pixels, int8_t inputZero, void* scratch)
      : starts_(at<int32_t>(scratch)), bytes_(at<int8_t>(scratch, divideUp(L::kChunk, 16) * 64)) {
    const int first = quotient<X::kOut>(pixels.begin), last = quotient<X::kOut>(pixels.end - 1);
    const int rows = kBands ? Y::kTaps * L::kBandRows : top(last) - top(first) + Y::kSpan;
    INGOT_NO_UNROLL
    for (int i = 0; i < rows; ++i) {
      int image, y;
      if constexpr (kBands) {
        const int row = lesser(first + digit<1, L::kBandRows>(i), last);
        image = digit<Y::kOut, L::kBatch>(row);
        y = Y::input(row - image * Y::kOut, quotient<L::kBandRows>(i));
      } else {
        image = digit<kPaddedHeight, L::kBatch>(top(first) + i);
        y = top(first) + i - image * kPaddedHeight - Y::kPad;
      }
      int8_t* to = bytes_ + ptrdiff_t{i} * kRowBytes;
      if (Y::inside(y)) {
        stageRow(L::In::row(in, image * Y::kIn + y), inputZero, to);
      } else {
        fillRaised<kRowBytes>(inputZero, to);
      }
    }
    end_ = bytes_ + ptrdiff_t{rows} * kRowBytes;
    findStarts(pixels);
  }

  INGOT_INLINE Span bytes() const { return {bytes_, end_}; }

  INGOT_INLINE const int8_t* window(int first, int p) const {
    return bytes_ + read(starts_ + first + p);
  }

  // From the start of a segment to that of the next.
  static constexpr ptrdiff_t stepAfter(int segment) {
    constexpr ptrdiff_t kAcross = X::kDilation * L::kStagedStride;
    constexpr ptrdiff_t kDown = ptrdiff_t{kBands ? L::kBandRows : Y::kDilation} * kRowBytes;
    const bool endsRow = digit<1, kSegmentsAcross>(segment) == kSegmentsAcross - 1;
    return endsRow ? kDown - (kSegmentsAcross - 1) * kAcross : kAcross;
  }

 private:
  static constexpr bool kBands = L::kBandRows != 0;
  static constexpr int kPaddedHeight = (Y::kOut - 1) * Y::kStride + Y::kSpan;
  static constexpr int kPaddedWidth = (X::kOut - 1) * X::kStride + X::kSpan;
  static constexpr int kRowBytes = kPaddedWidth * L::kStagedStride;

  // Where an output row's windows start, among the rows that the copy of a whole batch would have.
  static constexpr int top(int row) {
    if (kBands) return row;
    const int image = digit<Y::kOut, L::kBatch>(row);
    return image * kPaddedHeight + (row - image * Y::kOut) * Y::kStride;
  }

  static INGOT_INLINE void stageRow(const int8_t* from, int8_t inputZero, int8_t* to) {
    constexpr int kLeft = lesser(X::kPad, kPaddedWidth), kStride = L::kStagedStride;
    constexpr int kInside = lesser(X::kIn, kPaddedWidth - kLeft);
    fillRaised<kLeft * kStride>(inputZero, to);
    to += kLeft * kStride;
    if constexpr (L::In::kPixelStride == L::kInChannels && kStride == L::kInChannels) {
      copyRaised<kInside * kStride>(from, to);
    } else {
      INGOT_NO_UNROLL
      for (ptrdiff_t x = 0; x < kInside; ++x) {
        copyRaised<L::kInChannels>(from + x * L::In::kPixelStride, to + x * kStride);
      }
    }
    fillRaised<(kPaddedWidth - kLeft - kInside) * kStride>(inputZero, to + kInside * kStride);
  }

  INGOT_INLINE void findStarts(Range pixels) {
    const int first = quotient<X::kOut>(pixels.begin), count = pixels.end - pixels.begin;
    int i = 0;
    for (int row = first, x = pixels.begin - first * X::kOut; i < count; ++row, x = 0) {
      const int start = (top(row) - top(first)) * kRowBytes;
      for (const int end = lesser(count, i + X::kOut - x); i < end; ++i, ++x) {
        write(starts_ + i, start + x * X::kStride * L::kStagedStride);
      }
    }
    for (; i % L::kTilePixels != 0; ++i) write(starts_ + i, 0);
  }

  int32_t* starts_;
  int8_t *bytes_, *end_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
