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
  void finish() const { moveBytes<Count* int{sizeof(T)}>(now, result); }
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
