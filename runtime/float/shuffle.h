// Rearranging the lanes of vectors. The compiler finds the instructions.
#pragma once

#include "vectors.h"

namespace ingot {

inline namespace INGOT_VARIANT {

template <class Order, int... Lane>
INGOT_INLINE Vec shuffledFrom(Vec a, Vec b) {
  if constexpr (sizeof...(Lane) < kLanes) {
    return shuffledFrom<Order, Lane..., sizeof...(Lane)>(a, b);
  } else {
#if defined(__GNUC__)
    typedef float Whole __attribute__((vector_size(sizeof(Vec))));
    Whole first, second;
    memcpy(&first, &a, sizeof a);
    memcpy(&second, &b, sizeof b);
#if defined(__clang__)
    first = __builtin_shufflevector(first, second, Order::source(Lane)...);
#else
    typedef int Indices __attribute__((vector_size(sizeof(Vec))));
    first = __builtin_shuffle(first, second, Indices{Order::source(Lane)...});
#endif
    memcpy(static_cast<void*>(&a), &first, sizeof a);
    return a;
#else
    float both[2 * kLanes];
    store(both, a);
    store(both + kLanes, b);
    const float picked[] = {both[Order::source(Lane)]...};
    return load(picked);
#endif
  }
}

// Lane i comes from lane Order::source(i) of a, whose lanes those of b follow.
template <class Order>
INGOT_INLINE Vec shuffled(Vec a, Vec b) {
  return shuffledFrom<Order>(a, b);
}

template <class Order>
INGOT_INLINE Vec shuffled(Vec x) {
  return shuffledFrom<Order>(x, x);
}

// Each lane takes its next neighbour, within groups of Size.
template <int Size>
struct Rotated {
  static constexpr int source(int i) { return i / Size * Size + (i + 1) % Size; }
};

// Of the first Count lanes.
template <int Count>
struct Reversed {
  static constexpr int source(int i) { return i < Count ? Count - 1 - i : i; }
};

// Vector Part of the planes' elements in turn. The second vector brings in plane Plane, and the
// first has those before it: as they were for Plane 1, and else in place.
template <int Planes, int Part, int Plane>
struct Interleaved {
  static constexpr int source(int i) {
    const int element = Part * kLanes + i;
    if (element % Planes == Plane) return kLanes + element / Planes;
    return Plane == 1 ? element / Planes : i;
  }
};

// Calls put(Int<lanes>, first, vector) on the first N elements of each plane, taken in turn.
template <int N, int Planes, class Put>
INGOT_INLINE void interleave(const Vec (&planes)[Planes], Put put) {
  unrolled<divideUp(N * Planes, kLanes)>([&](auto part) INGOT_LAMBDA {
    constexpr int kPart = decltype(part)::kValue;
    Vec x = planes[0];
    unrolled<Planes, 1>([&](auto plane) INGOT_LAMBDA {
      constexpr int kPlane = decltype(plane)::kValue;
      x = shuffled<Interleaved<Planes, decltype(part)::kValue, kPlane>>(x, planes[kPlane]);
    });
    put(Int<lesser(N * Planes - kPart * kLanes, kLanes)>{}, kPart * kLanes, x);
  });
}

}  // namespace INGOT_VARIANT

}  // namespace ingot
