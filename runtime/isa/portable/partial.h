// Partial integer vectors, by way of a copy. This serves every instruction set without masks.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Loads the first `Count` lanes, and reads no further. The others are zero.
template <int Count, class Vector = IntVec, class T>
INGOT_INLINE Vector loadLanes(const T* from) {
  if constexpr (Count >= Vector::kLanes) {
    return Vector::load(from);
  } else {
    T lanes[Vector::kLanes] = {};
    memcpy(lanes, from, Count * sizeof(T));
    return Vector::load(lanes);
  }
}

template <int Count, class Vector, class T>
INGOT_INLINE void storeLanes(T* to, Vector value) {
  if constexpr (Count >= Vector::kLanes) {
    value.store(to);
  } else {
    T lanes[Vector::kLanes];
    value.store(lanes);
    memcpy(to, lanes, Count * sizeof(T));
  }
}

// Stores `Count` lanes, which run on from each vector into the next, as int8 or int16.
template <int Count, int Low, int High, class T>
INGOT_INLINE void storeClamped(T* to, const IntVec* values) {
  constexpr int kWhole = Count / IntVec::kLanes, kRest = Count % IntVec::kLanes;
  INGOT_UNROLL
  for (int i = 0; i < kWhole; ++i) values[i].storeClamped<Low, High>(to + i * IntVec::kLanes);
  if constexpr (kRest != 0) {
    T lanes[IntVec::kLanes];
    values[kWhole].storeClamped<Low, High>(lanes);
    memcpy(to + Count - kRest, lanes, kRest * sizeof(T));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
