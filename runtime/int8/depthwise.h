// Depthwise convolution of int8 or int16. Windows are read where they lie; those that reach into
// the padding are first copied to scratch. L is as in conv.h, and a block is what sumTaps reads,
// or with kWeightBytes of 1 sumByteTaps.
// When the channels do not fill the last block, that block covers the last kBlock of them.
#pragma once

#include "../isa/byte_taps.h"
#include "../isa/taps.h"
#include "lane_taps.h"
#include "output.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L, class T>
struct DepthwiseWindow {
  static constexpr int kChannels = L::kOutChannels, kColumns = L::X::kTaps;
  static constexpr bool kInPlace = kRowsInOnePiece<L, kChannels> && kChannels >= L::kBlock;

  const T* rows[L::Y::kTaps];

  INGOT_INLINE DepthwiseWindow(const T* in, const Cursor<L>& cursor, T inputZero, T* scratch) {
    if (kInPlace && cursor.inner()) {
      INGOT_UNROLL
      for (int y = 0; y < L::Y::kTaps; ++y) rows[y] = cursor.input(in, y);
    } else {
      gatherAnyWindow<L, kChannels>(in, cursor.x, cursor.y, cursor.firstRow, inputZero, scratch);
      INGOT_UNROLL
      for (int y = 0; y < L::Y::kTaps; ++y) rows[y] = scratch + y * kColumns * kChannels;
    }
  }

  INGOT_INLINE void skip(int channels) {
    INGOT_UNROLL
    for (int y = 0; y < L::Y::kTaps; ++y) rows[y] += channels;
  }

  static constexpr int offset(int tap) { return tap % kColumns * kChannels; }
  INGOT_INLINE const T* operator()(int tap) const { return rows[tap / kColumns] + offset(tap); }
};

// Computes a block, and keeps `Count` of its channels from `First` on.
template <class L, int First, int Count, class T, class Output>
INGOT_INLINE const int8_t* depthwiseBlock(const DepthwiseWindow<L, T>& window, const int8_t* block,
                                          const Output& output, typename Output::Place place) {
  constexpr bool kDirect = Count == L::kBlock && !Output::kResidual;
  constexpr int kTaps = L::Y::kTaps * L::X::kTaps;
  typename Output::Element results[L::kBlock], *to = kDirect ? place.to : results;
  if constexpr (L::kWeightBytes == 1) {
    block = sumByteTaps<kTaps>(window, block, output.rescaling(), to);
  } else if constexpr (IntVec::kLanes > 1 && sizeof(T) + sizeof *to > 2) {
    block = sumTapsByLanes<kTaps, L::kBlock, L::kRun>(window, block, output.rescaling(), to);
  } else {
    block = sumTaps<kTaps, L::kBlock, L::kRun>(window, block, output.rescaling(), to);
  }
  if constexpr (!kDirect) output.template store<Count>(place, results + First);
  return block;
}

template <class L, class T, class Output>
INGOT_KERNEL void depthwiseInt8(const T* in, const int8_t* weights, Output output, int inputZero,
                                void* scratch, Range pixels, Range blocks) {
  constexpr int kWhole = L::kOutChannels / L::kBlock, kRest = L::kOutChannels % L::kBlock;
  constexpr int kTaps = divideUp(L::Y::kTaps * L::X::kTaps, L::kRun) * L::kRun;
  constexpr ptrdiff_t kBlockBytes =
      L::kBlock * (4 + L::kWeightBytes * kTaps + 4 * Output::kFactorWords);
  if (blocks.begin >= blocks.end) return;
  const int channel = blocks.begin * L::kBlock;
  const int8_t* end = weights + lesser(blocks.end, kWhole) * kBlockBytes;
  weights += blocks.begin * kBlockBytes;
  Cursor<L> cursor(pixels.begin);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, cursor.advance()) {
    DepthwiseWindow<L, T> window(in, cursor, static_cast<T>(inputZero), at<T>(scratch));
    window.skip(channel);
    auto place = output.place(pixel) + channel;
    const int8_t* block = weights;
    INGOT_NO_UNROLL
    for (; block < end; place = place + L::kBlock) {
      block = depthwiseBlock<L, 0, L::kBlock>(window, block, output, place);
      window.skip(L::kBlock);
    }
    if constexpr (kRest != 0) {
      constexpr int kRepeated = kWhole > 0 ? L::kBlock - kRest : 0;
      window.skip(-kRepeated);
      if (blocks.end > kWhole) depthwiseBlock<L, kRepeated, kRest>(window, block, output, place);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
