// A square patch of an int8 3x3 convolution by Winograd's minimal filtering. All of it is in whole
// numbers, so the sums are exact multiples of those of conv.h, and the bytes are the same.
//
// L is as in conv.h, and also has:
//   kChunk   how many patches are transformed at a time, a multiple of kTilePixels
//   kStride  the int16 from one patch to the next, within a position
//   kSlot    the int16 that the scratch has for each position; the sums follow
//   kSums    the int32 sums that it has for each position
#pragma once

#include "../image.h"
#include "../isa/shorts.h"
#include "output.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L, class Transform>
class WinogradInt8Patch {
 public:
  INGOT_INLINE explicit WinogradInt8Patch(int index)
      : image_(digit<kAcross * kDown, L::kBatch>(index)),
        top_(kOutputs * digit<kAcross, kDown>(index)),
        left_(kOutputs * digit<1, kAcross>(index)) {}

  // `padding` is a pixel's worth.
  INGOT_INLINE void scatter(const int8_t* in, const int8_t* padding, int16_t* slots) const {
    const int8_t* sources[kSide][kSide];
    INGOT_NO_UNROLL
    for (int y = 0; y < kSide; ++y) {
      const int row = Y::input(top_, y);
      const bool present = row >= 0 && row < Y::kIn;
      const int8_t* line = L::In::row(in, image_ * Y::kIn + (present ? row : 0));
      INGOT_UNROLL
      for (int x = 0; x < kSide; ++x) {
        const ptrdiff_t column = X::input(left_, x);
        const bool inside = present && column >= 0 && column < X::kIn;
        sources[y][x] = inside ? line + column * L::In::kPixelStride : padding;
      }
    }
    forVectors<L::kInChannels, ShortVec::kLanes, 1>([&](int c, auto lanes) INGOT_LAMBDA {
      ShortVec halfway[kSide][kSide], column[kSide];
      INGOT_UNROLL
      for (int x = 0; x < kSide; ++x) {
        INGOT_UNROLL
        for (int y = 0; y < kSide; ++y) {
          column[y] = loadLanes<decltype(lanes)::kValue, ShortVec>(sources[y][x] + c);
        }
        Transform::forward(column);
        INGOT_UNROLL
        for (int y = 0; y < kSide; ++y) halfway[y][x] = column[y];
      }
      INGOT_UNROLL
      for (int y = 0; y < kSide; ++y) {
        Transform::forward(halfway[y]);
        INGOT_UNROLL
        for (int x = 0; x < kSide; ++x) halfway[y][x].store(slots + (y * kSide + x) * L::kSlot + c);
      }
    });
  }

  // Finishes `Count` channels of a block, from `channel` on.
  template <int Count, class Output>
  INGOT_INLINE void gather(const int32_t* sums, const int32_t* biases, const Output& output,
                           int channel) const {
    forVectors<Count, IntVec::kLanes, 1>([&](int c, auto lanes) INGOT_LAMBDA {
      IntVec halfway[kOutputs][kSide], column[kSide];
      INGOT_UNROLL
      for (int x = 0; x < kSide; ++x) {
        INGOT_UNROLL
        for (int y = 0; y < kSide; ++y) {
          column[y] = IntVec::load(sums + (y * kSide + x) * L::kSums + c);
        }
        Transform::backward(column);
        INGOT_UNROLL
        for (int y = 0; y < kOutputs; ++y) halfway[y][x] = column[y];
      }
      const IntVec bias = IntVec::load(biases + c);
      const auto multiplier = Output::factorAt(biases + L::kBlock + c, L::kBlock);
      const int rows = Y::kOut % kOutputs == 0 ? kOutputs : lesser(kOutputs, Y::kOut - top_);
      INGOT_NO_UNROLL
      for (int y = 0; y < rows; ++y) {
        INGOT_UNROLL
        for (int x = 0; x < kSide; ++x) column[x] = halfway[y][x];
        Transform::backward(column);
        const auto first =
            output.place((image_ * Y::kOut + top_ + y) * X::kOut + left_) + (channel + c);
        INGOT_UNROLL
        for (int x = 0; x < kOutputs; ++x) {
          if (x > 0 && x == X::kOut % kOutputs && left_ + x == X::kOut) break;
          output(lanes, output.along(first, x), Transform::divide(column[x]) + bias, multiplier);
        }
      }
    });
  }

 private:
  using X = typename L::X;
  using Y = typename L::Y;
  static constexpr int kOutputs = Transform::kOutputs, kSide = Transform::kSide;
  static constexpr int kAcross = divideUp(X::kOut, kOutputs), kDown = divideUp(Y::kOut, kOutputs);

  int image_, top_, left_;
};

// Finishes one block of a chunk. `biases` is followed by the multipliers.
template <class L, class Patch, class Output>
INGOT_INLINE void gatherPatches(Range patches, int block, const int32_t* sums,
                                const int32_t* biases, const Output& output) {
  constexpr int kWhole = L::kOutChannels / L::kBlock, kRest = L::kOutChannels % L::kBlock;
  const auto finish = [&](auto channels) INGOT_LAMBDA {
    for (int i = patches.begin; i < patches.end; ++i, sums += L::kBlock) {
      Patch(i).template gather<decltype(channels)::kValue>(sums, biases, output, block * L::kBlock);
    }
  };
  if (kRest == 0 || block < kWhole) {
    if constexpr (kWhole > 0) finish(Int<L::kBlock>{});
  } else if constexpr (kRest != 0) {
    finish(Int<kRest>{});
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
