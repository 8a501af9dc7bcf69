// Loops over vectors, and the moves that are built from the primitives.
#pragma once

#include "../isa/vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Calls visit(Int<I>) for each I in [Begin, End).
template <int End, int Begin = 0, class Visit>
INGOT_INLINE void unrolled(Visit visit) {
  if constexpr (Begin < End) {
    visit(Int<Begin>{});
    unrolled<End, Begin + 1>(visit);
  }
}

// Cuts Count elements into blocks of Size, and calls visit(Int<size>, first) for those in `blocks`.
template <int Count, int Size, class Visit>
INGOT_INLINE void forEachBlock(Range blocks, Visit visit) {
  constexpr int kWhole = Count / Size;
  if constexpr (kWhole > 0) {
    const int end = lesser(blocks.end, kWhole);
    INGOT_NO_UNROLL
    for (int block = blocks.begin; block < end; ++block) visit(Int<Size>{}, block * Size);
  }
  if constexpr (Count % Size != 0) {
    if (blocks.begin <= kWhole && blocks.end > kWhole) visit(Int<Count % Size>{}, kWhole * Size);
  }
}

template <int Count, int Size = kLanes, class Visit>
INGOT_INLINE void forEachBlock(Visit visit) {
  forEachBlock<Count, Size>({0, divideUp(Count, Size)}, visit);
}

// Calls visit(Int<lanes>, index) for each vector of Count elements, without a loop.
template <int Count, class Visit>
INGOT_INLINE void forEachVector(Visit visit) {
  INGOT_UNROLL
  for (int v = 0; v < Count / kLanes; ++v) visit(Int<kLanes>{}, v);
  if constexpr (Count % kLanes != 0) visit(Int<Count % kLanes>{}, Count / kLanes);
}

template <int N>
INGOT_INLINE Vec load(Int<N>, const float* from) {
  return load<N>(from);
}

template <int N, int Stride>
INGOT_INLINE void storeStrided(float* to, Vec x) {
  float lanes[kLanes];
  store(lanes, x);
  INGOT_UNROLL
  for (int i = 0; i < N; ++i) write(to + i * Stride, lanes[i]);
}

// The first N lanes of x, and `rest` in the others.
template <int N>
INGOT_INLINE Vec firstLanes(Int<N>, Vec x, Vec rest) {
  if constexpr (N == kLanes) {
    return x;
  } else {
    const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return select(less(load(numbers), splat(N)), x, rest);
  }
}

// Applies a function of floats that has no vector form.
template <class Function>
INGOT_INLINE Vec perLane(Function function, Vec x) {
  float lanes[kLanes];
  store(lanes, x);
  for (float& lane : lanes) lane = function(lane);
  return load(lanes);
}

template <class Function>
INGOT_INLINE Vec perLane(Function function, Vec a, Vec b) {
  float left[kLanes], right[kLanes];
  store(left, a);
  store(right, b);
  for (int i = 0; i < kLanes; ++i) left[i] = function(left[i], right[i]);
  return load(left);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
