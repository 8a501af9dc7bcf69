// Int8 3x3 convolution, 4x4 outputs from a patch of 6x6 inputs: a quarter of the products. The sums
// come out 576 times too large and wrap around, which leaves 26 bits of the true ones. The compiler
// checks that those are enough.
//
// Transformed weights would be eight times as large, so they are made as they are needed: for one
// row of positions, one block, and a slab of inputs. L is as in winograd_patch.h. Its Product,
// which many layers share, also has kDepth, kSlab, the tile, and kFetchBytes: how much of the next
// block a tile fetches for every 8 inputs.
//
// A block has each tap's int8 weights in the order of dotShorts, 32 of every tap in turn, and then
// the int32 biases and multipliers.
#pragma once

#include "winograd_patch.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Interpolates at 0, +-1, +-2 and infinity. All fractions have moved into backward(), times 24.
struct WholeTransform4 {
  static constexpr int kOutputs = 4, kSide = 6;

  static INGOT_INLINE void forward(ShortVec (&d)[6]) {
    const ShortVec even1 = d[4] - d[2].shiftLeft<2>(), odd1 = d[3] - d[1].shiftLeft<2>();
    const ShortVec even2 = d[4] - d[2], odd2 = d[3] - d[1];
    d[0] = (d[0] - d[2]).shiftLeft<2>() + even2;
    d[5] = d[5] - d[3] - odd2.shiftLeft<2>();
    d[1] = even1 + odd1;
    d[2] = even1 - odd1;
    d[3] = even2 + odd2.shiftLeft<1>();
    d[4] = even2 - odd2.shiftLeft<1>();
  }

  // The three taps as a polynomial, at point number `Point`.
  template <int Point>
  static INGOT_INLINE ShortVec at(ShortVec a, ShortVec b, ShortVec c) {
    if constexpr (Point == 0 || Point == 5) return Point == 0 ? a : c;
    const ShortVec even = a + (Point < 3 ? c : c.shiftLeft<2>());
    const ShortVec odd = Point < 3 ? b : b.shiftLeft<1>();
    return Point % 2 == 1 ? even + odd : even - odd;
  }

  template <class Ints>
  static INGOT_INLINE void backward(Ints (&m)[6]) {
    const Ints even1 = m[1] + m[2], odd1 = (m[1] - m[2]).template shiftLeft<2>();
    const Ints even2 = m[3] + m[4], odd2 = (m[3] - m[4]).template shiftLeft<1>();
    m[0] = m[0] * Ints::splat(6) + even2 - even1.template shiftLeft<2>();
    m[1] = odd2 - odd1;
    m[2] = (even2 - even1).template shiftLeft<2>();
    m[3] = m[5] * Ints::splat(24) + odd2.template shiftLeft<2>() - odd1;
  }

  // 576 is 9 times 64, and 9 has an inverse modulo 2^32.
  static INGOT_INLINE IntVec divide(IntVec multiple) {
    return (multiple * IntVec::splat(0x38E38E39)).shiftRight<6>();
  }
};

// Makes the weights of the six positions of a row, `Count` of each and `Stride` apart.
template <int Count, int Stride, int Row>
INGOT_KERNEL void transformTaps(const int8_t* taps, int16_t* to) {
  using T = WholeTransform4;
  INGOT_NO_UNROLL
  for (int piece = 0; piece < Count; piece += 32, taps += 9 * 32) {
    for (int i = 0; i < 32; i += ShortVec::kLanes) {
      ShortVec g[3];
      INGOT_UNROLL
      for (int x = 0; x < 3; ++x) {
        const int8_t* from = taps + 32 * x + i;
        g[x] =
            T::at<Row>(ShortVec::load(from), ShortVec::load(from + 96), ShortVec::load(from + 192));
      }
      int16_t* first = to + piece + i;
      T::at<0>(g[0], g[1], g[2]).store(first);
      T::at<1>(g[0], g[1], g[2]).store(first + Stride);
      T::at<2>(g[0], g[1], g[2]).store(first + 2 * Stride);
      T::at<3>(g[0], g[1], g[2]).store(first + 3 * Stride);
      T::at<4>(g[0], g[1], g[2]).store(first + 4 * Stride);
      T::at<5>(g[0], g[1], g[2]).store(first + 5 * Stride);
    }
  }
}

// All positions' products, for `count` patches and one block. The last tile may run past them.
template <class L>
INGOT_KERNEL void multiplyLargePatches(const int16_t* slots, const int8_t* block, int32_t* sums,
                                       int16_t* weights, int count) {
  constexpr int kCount = L::kSlab * L::kBlock, kStride = kCount + 32;
  static constexpr void (*kTransforms[6])(const int8_t*, int16_t*) = {
      transformTaps<kCount, kStride, 0>, transformTaps<kCount, kStride, 1>,
      transformTaps<kCount, kStride, 2>, transformTaps<kCount, kStride, 3>,
      transformTaps<kCount, kStride, 4>, transformTaps<kCount, kStride, 5>};
  uintptr_t ahead = bitCast<uintptr_t>(block) + 9 * L::kDepth * L::kBlock;
  for (int row = 0; row < 6; ++row) {
    for (int k = 0; k < L::kDepth; k += L::kSlab) {
      kTransforms[row](block + ptrdiff_t{k} * 9 * L::kBlock, weights);
      INGOT_NO_UNROLL
      for (ptrdiff_t x = 0; x < 6; ++x) {
        const int16_t* rows = slots + (6 * row + x) * L::kSlot + k;
        int32_t* totals = sums + (6 * row + x) * L::kSums;
        INGOT_NO_UNROLL
        for (ptrdiff_t i = 0; i < count; i += L::kTilePixels) {
          dotShorts<L::kTilePixels, L::kBlock, L::kSlab, L::kStride, L::kRun>(
              rows + i * L::kStride, opaque(weights + x * kStride), totals + i * L::kBlock, k > 0,
              [&](int) INGOT_LAMBDA { prefetch(ahead += L::kFetchBytes); });
        }
      }
    }
  }
}

template <class L, class Output>
INGOT_KERNEL void winogradInt8By4(const int8_t* in, const int8_t* weights, Output output,
                                  int8_t inputZero, void* scratch, Range patches, Range blocks) {
  using Patch = WinogradInt8Patch<L, WholeTransform4>;
  constexpr ptrdiff_t kTapBytes = ptrdiff_t{9} * L::Product::kDepth * L::kBlock;
  int8_t padding[L::kInChannels];
  memset(padding, inputZero, sizeof padding);
  int16_t* slots = at<int16_t>(scratch);
  int32_t* sums = at<int32_t>(slots + 36 * L::kSlot);
  for (int first = patches.begin; first < patches.end; first += L::kChunk) {
    const int count = lesser(L::kChunk, patches.end - first);
    for (int i = 0; i < count; ++i) Patch(first + i).scatter(in, padding, slots + i * L::kStride);
    for (int b = blocks.begin; b < blocks.end; ++b) {
      const int8_t* block = weights + b * (kTapBytes + 4 * (1 + Output::kFactorWords) * L::kBlock);
      multiplyLargePatches<typename L::Product>(slots, block, sums,
                                                at<int16_t>(sums + 36 * L::kSums), count);
      gatherPatches<L, Patch>({first, first + count}, b, sums, at<int32_t>(block + kTapBytes),
                              output);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
