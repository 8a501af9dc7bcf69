// Dense and grouped convolution of int8 or int16, and with a 1x1 window the fully connected layer.
// The windows of a few pixels go into a panel, which then meets every block of output channels.
//
// Beside the geometry, L has:
//   kTilePixels, kBlock  the register tile; a group's last block is kLastBlock wide
//   kLeftOver            whether a range may hold pixels that fill no tile
//   kDepth, kRun         a window's size, rounded up; how many weights lie together in a block
//   kWeightBits          8 for a Panel or a FoldedPanel, 4 for a NibblePanel
//   kWeightZeros         whether the weights have zero points
//
// Padding reads as `inputZero`, and `output` is an IntegerOutput.
// A block is what Panel::dot reads, then the negated zero points and each word of the multipliers,
// all int32.
#pragma once

#include "output.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// One group of channels at `Pixels` neighbouring pixels.
template <class L, int Pixels, class Tile, class T, class Output>
class ConvInt8Strip {
 public:
  static constexpr int kInputs = L::kInChannels / L::kGroups;
  static constexpr int kOutputs = L::kOutChannels / L::kGroups;
  static constexpr int kWindow = L::Y::kTaps * L::X::kTaps * kInputs;
  static constexpr int kWholeBlocks = kOutputs / L::kBlock;
  static constexpr int kBlocks = divideUp(kOutputs, L::kBlock);
  static constexpr int kFactorWords = Output::kFactorWords;
  static constexpr int kChannelBytes =
      L::kDepth * L::kWeightBits / 8 + 4 * (1 + L::kWeightZeros + kFactorWords);
  static constexpr int kGroupBytes = ((kBlocks - 1) * L::kBlock + L::kLastBlock) * kChannelBytes;

  // Moves the cursor past the strip.
  INGOT_INLINE ConvInt8Strip(const T* in, Cursor<L>& cursor, int pixel, T inputZero, void* scratch)
      : panel_(scratch), pixel_(pixel) {
    if constexpr (kInPlace) {
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p, cursor.advance()) {
        const T* window = kPointwise ? L::In::pixel(in, pixel + p) : cursor.input(in, 0);
        // What follows a window meets weights of zero, but must exist.
        if (kWindow < L::kDepth && !mayRead<L, kInputs, L::kDepth>(in, window)) {
          window = static_cast<T*>(memcpy(panel_.space(p), window, kWindow * sizeof(T)));
        }
        take(p, window);
      }
    } else {
      INGOT_NO_UNROLL
      for (int p = 0; p < Pixels; ++p, cursor.advance()) {
        gatherWindow<L, kInputs>(in, cursor, inputZero, panel_.space(p));
        if constexpr (kOneSpace) take(p, panel_.space(p));
      }
      // Later where it can: a large core stalls on a load that spans several recent stores.
      if constexpr (!kOneSpace) {
        INGOT_UNROLL
        for (int p = 0; p < Pixels; ++p) take(p, panel_.space(p));
      }
    }
  }

  // `first` is the group's first channel.
  INGOT_INLINE void run(const int8_t* weights, const Output& output, int first,
                        Range blocks) const {
    int channel = blocks.begin * L::kBlock;
    const int8_t* block = weights + ptrdiff_t{channel} * kChannelBytes;
    const int8_t* end = weights + lesser(blocks.end, kWholeBlocks) * kBlockBytes;
    Place place = output.place(pixel_) + (first + channel);
    INGOT_NO_UNROLL
    for (; block < end; place = place + L::kBlock)
      block = tile<L::kBlock, L::kBlock>(block, output, place);
    if constexpr (kBlocks > kWholeBlocks) {
      if (blocks.end == kBlocks) tile<L::kLastBlock, kOutputs % L::kBlock>(block, output, place);
    }
  }

 private:
  using X = typename L::X;
  using Y = typename L::Y;
  using Place = typename Output::Place;
  static constexpr ptrdiff_t kBlockBytes = L::kBlock * kChannelBytes;
  static constexpr bool kInPlace =
      Y::kTaps == 1 && kRowsInOnePiece<L, kInputs> && !X::kPadded && !Y::kPadded;
  static constexpr bool kOneSpace = Tile::kOneSpace;
  static constexpr bool kPointwise = X::kIn == X::kOut && Y::kIn == Y::kOut;

  INGOT_INLINE void take(int p, const T* window) {
    if constexpr (L::kWeightBits == 4) {
      windowSums_[p] = panel_.set(p, window);
    } else {
      panel_.set(p, window);
      if constexpr (L::kWeightZeros) windowSums_[p] = sumOf<kWindow>(window);
    }
  }

  template <int Width>
  static INGOT_INLINE auto nextFactor(const int32_t*& words) {
    if constexpr (kFactorWords == 1) {
      IntVec multiplier;
      loadNext(multiplier, words);
      return multiplier;
    } else {
      words += IntVec::kLanes;
      return Output::factorAt(words - IntVec::kLanes, Width);
    }
  }

  template <int Width, int Count>
  INGOT_INLINE const int8_t* tile(const int8_t* block, const Output& output, Place place) const {
    IntVec sums[Pixels][Width / IntVec::kLanes];
    const int32_t* zeros = at<int32_t>(panel_.template dot<Width, L::kRun>(block, sums));
    const int32_t* factors = zeros + L::kWeightZeros * Width;
    const auto finish = [&](int c, auto lanes) INGOT_LAMBDA {
      const auto multiplier = nextFactor<Width>(factors);
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        IntVec value = sums[p][c / IntVec::kLanes];
        if constexpr (L::kWeightZeros) {
          value = value + IntVec::load(zeros + c) * IntVec::splat(windowSums_[p]);
        }
        output(lanes, output.after(place, pixel_, p) + c, value, multiplier);
      }
    };
    constexpr int kRest = Count % IntVec::kLanes;
    INGOT_UNROLL
    for (int c = 0; c < Count - kRest; c += IntVec::kLanes) finish(c, Int<IntVec::kLanes>{});
    if constexpr (kRest != 0) finish(Count - kRest, Int<kRest>{});
    return at<int8_t>(factors + kFactorWords * Width -
                      divideUp(Count, IntVec::kLanes) * IntVec::kLanes);
  }

  Tile panel_;
  int pixel_;
  int32_t windowSums_[Pixels] = {};
};

// Blocks are numbered through all groups.
template <class L, template <int, int, class> class Tile, class T, class Output>
INGOT_KERNEL void convInt8(const T* in, const int8_t* weights, Output output, int inputZero,
                           void* scratch, Range pixels, Range blocks) {
  using Strip = ConvInt8Strip<L, L::kTilePixels, Tile<L::kTilePixels, L::kDepth, T>, T, Output>;
  for (int group = 0; group < L::kGroups; ++group) {
    const int first = group * Strip::kBlocks;
    const Range own = {greater(blocks.begin - first, 0),
                       lesser(blocks.end - first, Strip::kBlocks)};
    if (own.begin >= own.end) continue;
    Cursor<L> cursor(pixels.begin);
    int pixel = pixels.begin;
    const auto strips = [&](auto size) INGOT_LAMBDA {
      constexpr int kPixels = decltype(size)::kValue;
      for (; pixel + kPixels <= pixels.end; pixel += kPixels) {
        ConvInt8Strip<L, kPixels, Tile<kPixels, L::kDepth, T>, T, Output>(
            in + group * Strip::kInputs, cursor, pixel, static_cast<T>(inputZero), scratch)
            .run(weights + ptrdiff_t{group} * Strip::kGroupBytes, output, group * Strip::kOutputs,
                 own);
      }
    };
    strips(Int<L::kTilePixels>{});
    if constexpr (L::kLeftOver) strips(Int<1>{});
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
