// What generated loops keep between iterations.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Copies unless it is the same place.
template <int Bytes>
INGOT_INLINE void moveBytes(const void* from, void* to) {
  if (Bytes > 0 && from != to) memcpy(to, from, Bytes);
}

// A value that each iteration reads from one buffer while it writes the next into another.
template <class T, int Count>
struct Carried {
  const T* now;
  T *result, *spare;

  T* next() const { return now == result ? spare : result; }
  void advance() { now = next(); }
  void skip(int64_t iterations) {
    now = iterations == 0 ? now : iterations % 2 != 0 ? result : spare;
  }
  void finish() const { moveBytes<Count* int{sizeof(T)}>(now, result); }
};

// Some of a loop's `Count` iterations; the last slice also has any further ones. Two words say how
// far the slices before have come.
template <int Count>
struct LoopSlice {
  int32_t* progress;
  Range iterations;

  int64_t done() const { return iterations.begin == 0 ? 0 : read(progress); }
  bool goes(bool atFirst) const {
    return iterations.begin == 0 ? atFirst : read(progress + 1) != 0;
  }
  bool isLast() const { return iterations.end == Count; }
  bool has(int64_t iteration) const { return isLast() || iteration < iterations.end; }
  void keep(int64_t iteration, bool go) const {
    write(progress, static_cast<int32_t>(iteration));
    write(progress + 1, int32_t{go});
  }
};

// Zeroes the rows that a loop did not reach.
template <int Rows, int Count, bool Reverse, class T>
INGOT_INLINE void clearUnreached(T* rows, int64_t iterations) {
  const size_t done = static_cast<size_t>(iterations);
  if (Count > 0 && done < Rows)
    memset(rows + (Reverse ? 0 : done * Count), 0, (Rows - done) * Count * sizeof(T));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
