// 3x3 convolution by Winograd's minimal filtering. A patch of (M + 2)^2 inputs is transformed, each
// of its positions goes through a matrix product, and the sums are transformed into M^2 outputs.
#pragma once

#include "conv.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int M>
struct WinogradTransform;

// Interpolates at 0, 1, -1 and infinity.
template <>
struct WinogradTransform<2> {
  static INGOT_INLINE void forward(Vec (&d)[4]) {
    const Vec d0 = d[0], d1 = d[1], d2 = d[2];
    d[0] = sub(d2, d0);
    d[1] = add(d2, d1);
    d[2] = sub(d2, d1);
    d[3] = sub(d[3], d1);
  }

  static INGOT_INLINE void backward(Vec (&m)[4]) {
    m[0] = add(m[0], add(m[1], m[2]));
    m[1] = add(sub(m[1], m[2]), m[3]);
  }
};

// Interpolates at 0, +-kA, +-kB and infinity, which loses far fewer bits than +-1 and +-2 do.
template <>
struct WinogradTransform<4> {
  static constexpr float kA = 0.625f, kB = 1.5f, kA2 = kA * kA, kB2 = kB * kB;

  static INGOT_INLINE Vec plus(Vec x, float factor, Vec y) { return mulAdd(splat(factor), y, x); }

  static INGOT_INLINE void forward(Vec (&d)[6]) {
    const Vec evenA = plus(d[4], -kB2, d[2]), oddA = plus(d[3], -kB2, d[1]);
    const Vec evenB = plus(d[4], -kA2, d[2]), oddB = plus(d[3], -kA2, d[1]);
    d[0] = plus(plus(d[4], -kA2 - kB2, d[2]), kA2 * kB2, d[0]);
    d[5] = plus(plus(d[5], -kA2 - kB2, d[3]), kA2 * kB2, d[1]);
    d[1] = plus(evenA, kA, oddA);
    d[2] = plus(evenA, -kA, oddA);
    d[3] = plus(evenB, kB, oddB);
    d[4] = plus(evenB, -kB, oddB);
  }

  static INGOT_INLINE void backward(Vec (&m)[6]) {
    const Vec evenA = add(m[1], m[2]), oddA = sub(m[1], m[2]);
    const Vec evenB = add(m[3], m[4]), oddB = sub(m[3], m[4]);
    m[0] = add(m[0], add(evenA, evenB));
    m[1] = plus(mul(splat(kA), oddA), kB, oddB);
    m[2] = plus(mul(splat(kA2), evenA), kB2, evenB);
    m[3] = plus(plus(m[5], kA2 * kA, oddA), kB2 * kB, oddB);
  }
};

// Applies a transform of From to To values along both axes: get(y, x), then put(y, x, value).
template <int From, int To, class Transform, class Get, class Put>
INGOT_INLINE void transformPatch(Transform transform, Get get, Put put) {
  Vec halfway[To][From], line[From];
  INGOT_UNROLL
  for (int x = 0; x < From; ++x) {
    INGOT_UNROLL
    for (int y = 0; y < From; ++y) line[y] = get(y, x);
    transform(line);
    INGOT_UNROLL
    for (int y = 0; y < To; ++y) halfway[y][x] = line[y];
  }
  INGOT_UNROLL
  for (int y = 0; y < To; ++y) {
    transform(halfway[y]);
    INGOT_UNROLL
    for (int x = 0; x < To; ++x) put(y, x, halfway[y][x]);
  }
}

// The scratch has a slot of kSlot floats for each position, and one more: the product of the
// position in slot i + 1 goes to slot i. L::Product is that product, over a chunk of patches.
template <class L>
struct WinogradPatch {
  using X = typename L::X;
  using Y = typename L::Y;
  using Transform = WinogradTransform<L::kOutputs>;
  static constexpr int kM = L::kOutputs, kSide = kM + 2;
  static constexpr int kIn = L::Product::kInChannels, kOut = L::Product::kOutChannels;
  static constexpr int kInPadded = divideUp(kIn, kLanes) * kLanes;
  static constexpr int kOutPadded = divideUp(kOut, kLanes) * kLanes;
  static constexpr int kAcross = divideUp(X::kOut, kM), kDown = divideUp(Y::kOut, kM);

  int image, top, left;

  INGOT_INLINE explicit WinogradPatch(int index)
      : image(digit<kAcross * kDown, L::kBatch>(index)),
        top(digit<kAcross, kDown>(index) * kM),
        left(digit<1, kAcross>(index) * kM) {}

  INGOT_INLINE void scatter(const float* in, float* slots) const {
    const float* sources[kSide][kSide];
    for (int y = 0; y < kSide; ++y) {
      INGOT_UNROLL
      for (int x = 0; x < kSide; ++x) {
        const int row = Y::input(top + y), column = X::input(left + x);
        const bool inside = row >= 0 && row < Y::kIn && column >= 0 && column < X::kIn;
        sources[y][x] =
            inside ? L::In::pixel(in, (image * Y::kIn + row) * X::kIn + column) : kZeros<kIn>;
      }
    }
    forEachBlock<kIn>([&](auto n, int c) INGOT_LAMBDA {
      transformPatch<kSide, kSide>(
          [](Vec(&line)[kSide]) INGOT_LAMBDA { Transform::forward(line); },
          [&](int y, int x) INGOT_LAMBDA { return load(n, sources[y][x] + c); },
          [&](int y, int x, Vec v)
              INGOT_LAMBDA { store(slots + (y * kSide + x) * L::kSlot + c, v); });
    });
  }

  template <class Output>
  INGOT_INLINE void gather(const float* slots, const Output& output, Range vectors) const {
    const int first = (image * Y::kOut + top) * X::kOut + left;
    const int rows = Y::kOut % kM == 0 ? kM : Y::kOut - top;
    const int columns = X::kOut % kM == 0 ? kM : X::kOut - left;
    forEachBlock<kOut, kLanes>(vectors, [&](auto n, int c) INGOT_LAMBDA {
      transformPatch<kSide, kM>(
          [](Vec(&line)[kSide]) INGOT_LAMBDA { Transform::backward(line); },
          [&](int y, int x) INGOT_LAMBDA { return load(slots + (y * kSide + x) * L::kSlot + c); },
          [&](int y, int x, Vec v) INGOT_LAMBDA {
            if (y < rows && x < columns) output(n, first + y * X::kOut + x, c, v);
          });
    });
  }
};

template <int RowStride>
struct StoreRows {
  float* out;

  template <class Lanes>
  INGOT_INLINE void operator()(Lanes, int row, int column, Vec x) const {
    store(out + ptrdiff_t{row} * RowStride + column, x);
  }
};

template <class L, class Output>
INGOT_KERNEL void winograd(const float* in, const float* weights, float* scratch, Output output,
                           Range patches, Range blocks) {
  using Patch = WinogradPatch<L>;
  constexpr int kBlockVectors = L::Product::kTileChannels / kLanes;
  constexpr ptrdiff_t kWeights = ptrdiff_t{Patch::kIn + 1} * Patch::kOutPadded;
  for (int first = patches.begin; first < patches.end; first += L::kChunk) {
    const int count = lesser(L::kChunk, patches.end - first);
    for (int i = 0; i < count; ++i) {
      Patch(first + i).scatter(in, scratch + L::kSlot + i * Patch::kInPadded);
    }
    for (ptrdiff_t position = 0; position < Patch::kSide * Patch::kSide; ++position) {
      float* slot = scratch + position * L::kSlot;
      conv<typename L::Product>(slot + L::kSlot, weights + position * kWeights,
                                StoreRows<Patch::kOutPadded>{slot}, {0, count}, blocks);
    }
    for (int i = 0; i < count; ++i) {
      Patch(first + i).gather(scratch + i * Patch::kOutPadded, output,
                              {blocks.begin * kBlockVectors, blocks.end * kBlockVectors});
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
