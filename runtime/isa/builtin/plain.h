// The built-in vector types, and what no operator does on them. An instruction set derives its
// `Instructions` from these, and replaces those that it has a better way for.
#pragma once

#include <math.h>

namespace ingot {
inline namespace INGOT_VARIANT {

typedef float Floats __attribute__((vector_size(4 * INGOT_LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * INGOT_LANES)));
typedef uint32_t Words __attribute__((vector_size(4 * INGOT_LANES)));
typedef int16_t Shorts __attribute__((vector_size(4 * INGOT_LANES)));
typedef int8_t Bytes __attribute__((vector_size(4 * INGOT_LANES)));

template <class Vector, class T>
INGOT_INLINE Vector vectorAt(const T* from) {
  Vector x;
  memcpy(&x, from, sizeof x);
  return x;
}

// The same bits.
template <class To, class From>
INGOT_INLINE To as(From x) {
  return reinterpret_cast<To>(x);
}

// The lanes of the first or the second half of both, in turn.
template <int Half, class Vector, int... Source>
INGOT_INLINE Vector zip(Vector a, Vector b) {
  constexpr int kAll = sizeof a / sizeof a[0], kDone = sizeof...(Source);
  if constexpr (kDone < kAll) {
    return zip<Half, Vector, Source..., kDone % 2 * kAll + (Half * kAll + kDone) / 2>(a, b);
  } else {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, Source...);
#else
    return __builtin_shuffle(a, b, decltype(a < b){Source...});
#endif
  }
}

struct PlainInstructions {
  static INGOT_INLINE Ints ints(const int8_t* from) { return widened<Ints, INGOT_LANES>(from); }
  static INGOT_INLINE Ints ints(const int16_t* from) { return widened<Ints, INGOT_LANES>(from); }
  static INGOT_INLINE Shorts shorts(const int8_t* from) {
    return widened<Shorts, 2 * INGOT_LANES>(from);
  }

  template <class Vector>
  static INGOT_INLINE Vector clamp(Vector x, Vector low, Vector high) {
    x = x < low ? low : x;
    return x > high ? high : x;
  }

  template <int Low, int High, class T>
  static INGOT_INLINE void storeClamped(T* to, Ints x) {
    typedef T Narrow __attribute__((vector_size(sizeof(T) * INGOT_LANES)));
    const Narrow narrow = __builtin_convertvector(clamp(x, Ints{} + Low, Ints{} + High), Narrow);
    memcpy(to, &narrow, sizeof narrow);
  }

  // The sum of two products in each lane.
  static INGOT_INLINE Ints pairProducts(Shorts a, Shorts b) {
    const auto first = [](Shorts x) INGOT_LAMBDA { return as<Ints>(as<Words>(x) << 16) >> 16; };
    return first(a) * first(b) + (as<Ints>(a) >> 16) * (as<Ints>(b) >> 16);
  }

  // (x * multiplier + Added) >> Bits, in 64 bits.
  template <int Bits, int64_t Added>
  static INGOT_INLINE Ints shiftedProduct(Ints x, Ints multiplier) {
    typedef int64_t Longs __attribute__((vector_size(8 * INGOT_LANES)));
    return __builtin_convertvector(
        (__builtin_convertvector(x, Longs) * __builtin_convertvector(multiplier, Longs) + Added) >>
            Bits,
        Ints);
  }

  // Follows an addition to a tile's sum. It changes no value.
  static INGOT_INLINE void settle(Ints&) {}

  // Whether each lane can be shifted by its own count.
  static constexpr bool kShiftsByLane = true;

  static INGOT_INLINE Floats sqrt(Floats x) {
    INGOT_UNROLL
    for (int i = 0; i < INGOT_LANES; ++i) x[i] = sqrtf(x[i]);
    return x;
  }

  static INGOT_INLINE void lookUp(const int8_t* table, int8_t (&bytes)[sizeof(Bytes)]) {
    INGOT_UNROLL
    for (int8_t& byte : bytes) byte = read(table + static_cast<uint8_t>(byte));
  }

 private:
  template <class Wide, int Count, class T>
  static INGOT_INLINE Wide widened(const T* from) {
    typedef T Narrow __attribute__((vector_size(sizeof(T) * Count)));
    Narrow narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, Wide);
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
