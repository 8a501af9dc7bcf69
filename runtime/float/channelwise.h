// Windows that keep channels apart, or in small groups: depthwise convolution and pooling.
#pragma once

#include "../image.h"
#include "../isa/bytes.h"
#include "../isa/tile.h"
#include "math.h"
#include "sum.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct OnFloats {
  static constexpr bool kAdds = true;
  static constexpr int kRounds = 1;  // Over the window. Each ends with nextRound.
  static INGOT_INLINE Vec nextRound(Vec total) { return total; }

  template <int N>
  static INGOT_INLINE Vec input(Int<N>, const float* from) {
    return load<N>(from);
  }
};

// For each vector of channels the weights hold the bias, then the taps of each round.
template <class L, class Weight = float, int Rounds = 1>
struct Depthwise : OnFloats {
  static constexpr int kRounds = Rounds;
  const Weight* weights;

  explicit Depthwise(const Weight* packed) : weights(packed) {}

  INGOT_INLINE Vec parameter(int channel, int index) const {
    constexpr int kEach = Rounds * L::Y::kTaps * L::X::kTaps + 1;
    const int inPanel = digit<kLanes, kStoredLanes / kLanes>(channel) * kLanes;
    return load(weights + ptrdiff_t{channel - inPanel} * kEach + inPanel + index * kStoredLanes);
  }
  INGOT_INLINE Vec start(int channel) const { return parameter(channel, 0); }
  INGOT_INLINE Vec weight(int channel, int tap) const { return parameter(channel, tap + 1); }
  static INGOT_INLINE Vec combine(Vec total, Vec x, Vec w) { return addSharedProduct(x, w, total); }
  static INGOT_INLINE Vec finish(Vec total, int, int) { return total; }
};

struct MaxPool : OnFloats {
  static constexpr bool kAdds = false;

  static INGOT_INLINE Vec start(int) { return neg(infinity()); }
  static INGOT_INLINE Vec weight(int, int) { return splat(0); }
  static INGOT_INLINE Vec combine(Vec total, Vec x, Vec) { return atLeast(total, x); }
  static INGOT_INLINE Vec finish(Vec total, int, int) { return total; }
};

// The axes take the padding that counts as part of their input.
template <class CountedY, class CountedX>
struct AveragePool : OnFloats {
  static INGOT_INLINE Vec start(int) { return splat(0); }
  static INGOT_INLINE Vec weight(int, int) { return splat(0); }
  static INGOT_INLINE Vec combine(Vec total, Vec x, Vec) { return add(total, x); }
  static INGOT_INLINE Vec finish(Vec total, int y, int x) {
    const Range rows = CountedY::taps(y), columns = CountedX::taps(x);
    const int count = greater(rows.end - rows.begin, 1) * greater(columns.end - columns.begin, 1);
    return mul(total, splat(1.0f / static_cast<float>(count)));
  }
};

// Computes one row of output, in tiles of kTilePixels by kTileChannels.
template <class L, class T, class Op, class Output>
struct ChannelwiseRow {
  using X = typename L::X;
  using Y = typename L::Y;
  using In = typename L::In;
  static constexpr int kTile = L::kTilePixels;
  static constexpr int kInner = -1;  // Stands for the position of any tile that meets no padding.

  const T* in;
  const Op& op;
  const Output& output;
  int row;
  Range blocks;
  int width;  // Of what is needed of the row.
  int y = digit<1, Y::kOut>(row);
  int top = digit<Y::kOut, L::kBatch>(row) * Y::kIn + Y::input(y);
  Range taps = Y::taps(y);
  int firstLine = In::wrapRow(top + taps.begin * Y::kDilation);

  // Small windows: every tile at the border is code of its own, without bounds tests.
  template <int First = 0>
  INGOT_INLINE void slide() const {
    if constexpr (First >= X::kInnerBegin && First + kTile <= X::kInnerEnd) {
      constexpr int kEnd = First + (X::kInnerEnd - First) / kTile * kTile;
      const int end = lesser(kEnd, needed());
      INGOT_NO_UNROLL
      for (int x = First; x < end; x += kTile) slidingTiles<kTile, kInner>(x);
      slide<kEnd>();
    } else if constexpr (First < X::kOut) {
      if (First >= needed()) return;
      slidingTiles<lesser(kTile, X::kOut - First), First>(First);
      slide<First + kTile>();
    }
  }

  // Windows of any size.
  INGOT_INLINE void loop() const {
    for (int x = 0; x < needed();) {
      if (kTile > 1 && x >= X::kInnerBegin && x + kTile <= X::kInnerEnd) {
        loopedTiles<kTile>(x, {0, X::kTaps});
        x += kTile;
      } else {
        loopedTiles<1>(x, X::taps(x));
        x += 1;
      }
    }
  }

 private:
  INGOT_INLINE int needed() const { return L::kEndsAnywhere ? width : X::kOut; }

  static constexpr int kRun = Op::kAdds ? runOfSum(Y::kTaps * X::kTaps) : 0;

  template <int Pixels, class Accumulate>
  INGOT_INLINE void tiles(int x, Accumulate accumulate) const {
    forEachBlock<L::kChannels, L::kTileChannels>(blocks, [&](auto count, int first) INGOT_LAMBDA {
      constexpr int kCount = decltype(count)::kValue;
      freeRegisters();
      constexpr int kVectors = divideUp(kCount, kLanes);
      Vec totals[kVectors][Pixels];
      LongSums<kRun * kVectors, kVectors, Pixels> longSums;
      const auto added = [&](int terms) INGOT_LAMBDA { longSums.count(terms, totals); };
      forEachVector<kCount>([&](auto, int v) INGOT_LAMBDA {
        INGOT_UNROLL
        for (int m = 0; m < Pixels; ++m) totals[v][m] = op.start(first + v * kLanes);
      });
      INGOT_NO_UNROLL
      for (int round = 0; round < Op::kRounds; ++round) {
        int next = firstLine;
        INGOT_NO_UNROLL
        for (int ky = taps.begin; ky < taps.end; ++ky) {
          const T* line = opaque(in + (ptrdiff_t{next} * In::kRowStride +
                                       ptrdiff_t{X::input(x)} * In::kPixelStride + first));
          next = In::template rowBelow<Y::kDilation>(next);
          forEachVector<kCount>([&](auto n, int v) INGOT_LAMBDA {
            accumulate(n, totals[v], line + v * kLanes, first + v * kLanes,
                       (round * Y::kTaps + ky) * X::kTaps, added);
          });
        }
        INGOT_UNROLL
        for (int i = 0; i < kVectors * Pixels; ++i) {
          totals[i / Pixels][i % Pixels] = Op::nextRound(totals[i / Pixels][i % Pixels]);
        }
      }
      longSums.finish(totals);
      forEachVector<kCount>([&](auto n, int v) INGOT_LAMBDA {
        INGOT_UNROLL
        for (int m = 0; m < Pixels; ++m) {
          output(n, row * X::kOut + x + m, first + v * kLanes, op.finish(totals[v][m], y, x + m));
        }
      });
    });
  }

  // Each input is loaded once, and goes to all the outputs whose window covers it.
  template <int Pixels, int Position>
  INGOT_INLINE void slidingTiles(int x) const {
    tiles<Pixels>(x,
                  [&](auto n, Vec* totals, const T* line, int c, int tap, auto added) INGOT_LAMBDA {
                    Vec weights[X::kTaps];
                    INGOT_UNROLL
                    for (int kx = 0; kx < X::kTaps; ++kx) weights[kx] = op.weight(c, tap + kx);
                    INGOT_UNROLL
                    for (int i = 0; i < (Pixels - 1) * X::kStride + X::kSpan; ++i) {
                      if (Position != kInner && !X::inside(X::input(Position) + i)) continue;
                      const Vec value = op.input(n, line + ptrdiff_t{i} * In::kPixelStride);
                      INGOT_UNROLL
                      for (int kx = 0; kx < X::kTaps; ++kx) {
                        const int start = i - kx * X::kDilation, m = start / X::kStride;
                        if (start < 0 || start % X::kStride != 0 || m >= Pixels) continue;
                        totals[m] = op.combine(totals[m], value, weights[kx]);
                      }
                    }
                    added(X::kTaps);
                  });
  }

  template <int Pixels>
  INGOT_INLINE void loopedTiles(int x, Range columns) const {
    tiles<Pixels>(
        x, [&](auto n, Vec* totals, const T* line, int c, int tap, auto added) INGOT_LAMBDA {
          for (int kx = columns.begin; kx < columns.end; ++kx) {
            const Vec weight = op.weight(c, tap + kx);
            INGOT_UNROLL
            for (int m = 0; m < Pixels; ++m) {
              const Vec value = op.input(
                  n, line + ptrdiff_t{m * X::kStride + kx * X::kDilation} * In::kPixelStride);
              totals[m] = op.combine(totals[m], value, weight);
            }
            added(1);
          }
        });
  }
};

// `pixels` is whole rows, but for the last one under kEndsAnywhere.
template <class L, class T, class Op, class Output>
INGOT_KERNEL void channelwise(const T* in, Op op, Output output, Range pixels, Range blocks) {
  for (int row = pixels.begin / L::X::kOut;
       row < (L::kEndsAnywhere ? divideUp(pixels.end, L::X::kOut) : pixels.end / L::X::kOut);
       ++row) {
    const ChannelwiseRow<L, T, Op, Output> work{
        in, op, output, row, blocks, lesser(pixels.end - row * L::X::kOut, L::X::kOut)};
    if constexpr (L::kSliding) {
      work.slide();
    } else {
      work.loop();
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
