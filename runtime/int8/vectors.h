// Loops over integer vectors.
#pragma once

#include "../isa/partial.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Calls body(first, Int<lanes>) for the vectors that cover `Count` elements.
template <int Count, int Lanes = IntVec::kLanes, int MostUnrolled = 4, class Body>
INGOT_INLINE void forVectors(Body body) {
  constexpr int kWhole = Count / Lanes * Lanes;
  if constexpr (kWhole <= MostUnrolled * Lanes) {
    INGOT_UNROLL
    for (int first = 0; first < kWhole; first += Lanes) body(first, Int<Lanes>{});
  } else if constexpr (MostUnrolled == 1) {
    INGOT_NO_UNROLL
    for (int first = 0; first < kWhole; first += Lanes) body(first, Int<Lanes>{});
  } else {
    for (int first = 0; first < kWhole; first += Lanes) body(first, Int<Lanes>{});
  }
  if constexpr (kWhole < Count) body(kWhole, Int<Count - kWhole>{});
}

// Calls body(first) for whole vectors that cover `Size` bytes; the last may overlap the one before.
template <int Size, class Body>
INGOT_INLINE void coverRow(Body body) {
  for (int next = 0; next < Size; next += ByteVec::kLanes)
    body(lesser(next, Size - ByteVec::kLanes));
}

INGOT_INLINE uint32_t sumOfLanes(IntVec x) {
  int32_t lanes[IntVec::kLanes];
  x.store(lanes);
  uint32_t sum = 0;
  for (const int32_t lane : lanes) sum += static_cast<uint32_t>(lane);
  return sum;
}

template <int Count, class T>
INGOT_INLINE int32_t sumOf(const T* elements) {
  IntVec sums = IntVec::splat(0);
  forVectors<Count, IntVec::kLanes, 32>([&](int i, auto lanes) INGOT_LAMBDA {
    sums = sums + loadLanes<decltype(lanes)::kValue>(elements + i);
  });
  return static_cast<int32_t>(sumOfLanes(sums));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
