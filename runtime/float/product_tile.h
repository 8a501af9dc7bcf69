// The register tile of convolutions and matrix products: some pixels by some output channels.
#pragma once

#include "../isa/bytes.h"
#include "../isa/half.h"
#include "../isa/tile.h"
#include "sum.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// How a tile reads and multiplies one type of weight.
template <class Weight>
struct Multiplier {
  template <int N>
  static INGOT_INLINE Vec weights(const Weight* from) {
    return load<N>(from);
  }
  template <bool Shared>
  static INGOT_INLINE Vec addProduct(Vec weight, Factor input, Vec sum) {
    return Shared ? addSharedProduct(weight, input, sum) : mulAdd(weight, input, sum);
  }
};

// With a kWeightStride of 0 the weights are packed: a row of biases, then a row for each input,
// each of whole vectors. The rows are as wide as the tile, or with kSharesWeights kStoredLanes, and
// a tile may then take several such panels. Otherwise the weights are rows of a plain matrix that
// far apart, without biases.
template <class L, int Pixels, int Channels, class Weight>
struct ProductTile {
  static constexpr int kWeightStride = L::kWeightStride, kFetchBytes = L::kFetchBytes;
  static constexpr int kVectors = divideUp(Channels, kLanes);
  static constexpr int kWeightStep = kWeightStride != 0 ? kWeightStride
                                     : kSharesWeights   ? kStoredLanes
                                                        : kVectors * kLanes;
  static constexpr bool kSpansPanels = kWeightStride == 0 && kSharesWeights;
  static constexpr int kRun = runOfProducts(L::Y::kTaps * L::X::kTaps * L::kInChannels);

  Vec sums[Pixels][kVectors];
  LongSums<kRun, Pixels, kVectors> longSums;
  const Weight* weights;
  uintptr_t ahead;  // Each row of weights has the cache fetch `fetchBytes` from here on.
  int fetchBytes;   // At most kFetchBytes.

  INGOT_INLINE explicit ProductTile(const Weight* first, uintptr_t firstAhead, int fetched)
      : weights(first), ahead(firstAhead), fetchBytes(fetched) {
    freeRegisters();
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vec bias = kWeightStride == 0 ? loadWeights(weights, v) : splat(0);
      INGOT_UNROLL
      for (int m = 0; m < Pixels; ++m) sums[m][v] = bias;
    }
    if (kWeightStride == 0) weights += kWeightStep;
  }

  // Takes Count rows of weights; input(m, k) is where pixel m has the factor for row k.
  template <int Count, class Input>
  INGOT_INLINE void accumulate(Input input) {
    if constexpr (kRun == 0) {
      addRows<Count>(input);
    } else {
      ptrdiff_t first = 0;
      const auto rest = [&](int m, ptrdiff_t k) INGOT_LAMBDA { return input(m, first + k); };
      INGOT_NO_UNROLL
      for (; first + kRun <= Count; first += kRun) addRows<kRun>(rest);
      if constexpr (Count % kRun != 0) addRows<Count % kRun>(rest);
    }
  }

  // The same for the first `count` of them.
  template <int, class Input>
  INGOT_INLINE void accumulate(Input input, int count) {
    ptrdiff_t first = 0;
    const auto rest = [&](int m, ptrdiff_t k) INGOT_LAMBDA { return input(m, first + k); };
    INGOT_NO_UNROLL
    for (; first + 4 <= count; first += 4) addRows<4>(rest);
    INGOT_NO_UNROLL
    for (; first < count; ++first) addRows<1>(rest);
  }

  // Gives the bits that accumulate gives for inputs of 0.
  template <int Count>
  INGOT_INLINE void skip() {
    int rows = Count;
    for (; kRun > 0 && rows >= kRun; rows -= kRun) advance(kRun);
    advance(rows);
  }

  template <class Output>
  INGOT_INLINE void finish(const Output& output, int pixel, int channel) {
    longSums.finish(sums);
    INGOT_UNROLL
    for (int m = 0; m < Pixels; ++m) {
      forEachVector<Channels>([&](auto n, int v) INGOT_LAMBDA {
        output(n, pixel + m, channel + v * kLanes, sums[m][v]);
      });
    }
  }

 private:
  template <int Count, class Input>
  INGOT_INLINE void addRows(Input input) {
    constexpr int kLooped = Count < 12 ? 0 : kUnrollsByHand ? Count / 4 * 4 : Count;
    if constexpr (kUnrollsByHand) {
      // One pixel waits for memory, which delivers more to four streams than to one. The order of
      // a sum must not depend on the tile that its pixel falls in, which threads can change.
      constexpr bool kStreams =
          L::kTilePixels == 1 && !kSpansPanels && sizeof(Weight) * Count * kWeightStep >= 32768;
      INGOT_NO_UNROLL
      for (ptrdiff_t turn = 0; turn < kLooped / 4; ++turn) {
        INGOT_UNROLL
        for (int i = 0; i < 4; ++i) step(kStreams ? turn + i * (kLooped / 4) : 4 * turn + i, input);
      }
    } else {
      INGOT_UNROLL_BY_4
      for (ptrdiff_t k = 0; k < kLooped; ++k) step(k, input);
    }
    INGOT_UNROLL
    for (ptrdiff_t k = kLooped; k < Count; ++k) step(k, input);
    advance(Count);
  }

  INGOT_INLINE void advance(int rows) {
    weights += ptrdiff_t{rows} * kWeightStep;
    ahead += static_cast<uintptr_t>(rows * fetchBytes);
    longSums.count(rows, sums);
  }

  INGOT_INLINE Vec loadWeights(const Weight* row, int v) const {
    constexpr int kLast = kWeightStride == 0 ? kLanes : Channels - (kVectors - 1) * kLanes;
    constexpr ptrdiff_t kRows = L::Y::kTaps * L::X::kTaps * L::kInChannels + 1;
    const int c = v * kLanes, inPanel = kSpansPanels ? c % kStoredLanes : c;
    const Weight* from = row + (c - inPanel) * kRows + inPanel;
    return v + 1 < kVectors ? Multiplier<Weight>::template weights<kLanes>(from)
                            : Multiplier<Weight>::template weights<kLast>(from);
  }

  static INGOT_INLINE Vec addProduct(Vec weight, Factor input, Vec sum) {
    return Multiplier<Weight>::template addProduct<(Pixels > 1 && kVectors > 1)>(weight, input,
                                                                                 sum);
  }

  // The shorter side of the tile stays in registers while the longer one streams past.
  template <class Input>
  INGOT_INLINE void step(ptrdiff_t k, const Input& input) {
    const Weight* row = weights + k * kWeightStep;
    if constexpr (kFetchBytes > 0) prefetch(ahead + static_cast<uintptr_t>(k * fetchBytes));
    if constexpr (kFetchBytes > 64) prefetch(ahead + static_cast<uintptr_t>(k * fetchBytes + 64));
    if constexpr (kVectors <= Pixels && sizeof(Factor) == sizeof(Vec)) {
      Vec held[kVectors];
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) held[v] = loadWeights(row, v);
      INGOT_UNROLL
      for (int m = 0; m < Pixels; ++m) {
        const Factor passing = loadFactor(input(m, k));
        INGOT_UNROLL
        for (int v = 0; v < kVectors; ++v) sums[m][v] = addProduct(held[v], passing, sums[m][v]);
      }
    } else {
      Factor held[Pixels];
      INGOT_UNROLL
      for (int m = 0; m < Pixels; ++m) held[m] = loadFactor(input(m, k));
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Vec passing = loadWeights(row, v);
        INGOT_UNROLL
        for (int m = 0; m < Pixels; ++m) sums[m][v] = addProduct(passing, held[m], sums[m][v]);
      }
    }
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
