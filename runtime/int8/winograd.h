// Int8 3x3 convolution, 2x2 outputs from a patch of 4x4 inputs. The weights' transform is doubled
// along each axis to keep it whole, so the sums come out four times too large.
//
// L is as in winograd_patch.h, and also has:
//   kTailPixels  the tile for what whole tiles leave
//   kFetchBytes  how much of the next position's weights a tile fetches for every 8 inputs
//
// A block has int16 weights for each position, then the int32 biases and multipliers.
#pragma once

#include "../parts.h"
#include "winograd_patch.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Interpolates at 0, 1, -1 and infinity.
struct WholeTransform2 {
  static constexpr int kOutputs = 2, kSide = 4;

  static INGOT_INLINE void forward(ShortVec (&d)[4]) {
    const ShortVec sum = d[1] + d[2];
    d[0] = d[0] - d[2];
    d[3] = d[3] - d[1];
    d[2] = d[2] - d[1];
    d[1] = sum;
  }

  template <class Ints>
  static INGOT_INLINE void backward(Ints (&m)[4]) {
    m[0] = m[0] + m[1] + m[2];
    m[1] = m[1] - m[2] + m[3];
  }

  static INGOT_INLINE IntVec divide(IntVec multiple) { return multiple.shiftRight<2>(); }
};

// One position's product, for `count` patches and one block.
template <class L>
INGOT_INLINE void multiplyPatches(const int16_t* rows, const int16_t* weights, int32_t* sums,
                                  int count) {
  uintptr_t ahead = bitCast<uintptr_t>(weights + L::kDepth * L::kBlock);
  forEachTile<L::kTilePixels, L::kTailPixels>({0, count}, [&](auto pixels, int i) INGOT_LAMBDA {
    dotShorts<decltype(pixels)::kValue, L::kBlock, L::kDepth, L::kStride, L::kRun>(
        rows + i * L::kStride, weights, sums + i * L::kBlock, false, [&](int) INGOT_LAMBDA {
          INGOT_UNROLL
          for (int b = 0; b < L::kFetchBytes; b += 64) prefetch(ahead + static_cast<uintptr_t>(b));
          ahead += L::kFetchBytes;
        });
  });
}

template <class L, class Output>
INGOT_KERNEL void winogradInt8(const int8_t* in, const int8_t* weights, Output output,
                               int8_t inputZero, void* scratch, Range patches, Range blocks) {
  using Patch = WinogradInt8Patch<L, WholeTransform2>;
  constexpr ptrdiff_t kPosition = ptrdiff_t{L::kDepth} * L::kBlock;
  int8_t padding[L::kInChannels];
  memset(padding, inputZero, sizeof padding);
  int16_t* slots = at<int16_t>(scratch);
  int32_t* sums = at<int32_t>(slots + 16 * L::kSlot);
  for (int first = patches.begin; first < patches.end; first += L::kChunk) {
    const int count = lesser(L::kChunk, patches.end - first);
    for (int i = 0; i < count; ++i) Patch(first + i).scatter(in, padding, slots + i * L::kStride);
    for (int b = blocks.begin; b < blocks.end; ++b) {
      const int16_t* block =
          at<int16_t>(weights + b * (32 * kPosition + 4 * (1 + Output::kFactorWords) * L::kBlock));
      INGOT_NO_UNROLL
      for (int position = 0; position < 16; ++position, block += kPosition) {
        multiplyPatches<L>(slots + position * L::kSlot, block, sums + position * L::kSums, count);
      }
      gatherPatches<L, Patch>({first, first + count}, b, sums, at<int32_t>(block), output);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
