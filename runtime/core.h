// What every kernel rests on: the namespace, compiler hints and access to raw memory.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "strict_floats.h"

// GCC 12 may count a loop's addresses from null. It then takes the rest of the function for
// unreachable, finds that nothing is written, and drops the call.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12 && defined(__OPTIMIZE__)
#pragma GCC optimize("no-delete-null-pointer-checks")
#endif

// The runtime lives in `ingot::INGOT_VARIANT`. Left empty, that is an unnamed namespace, so any
// number of models, each with its own copy, link together.
#ifndef INGOT_VARIANT
#define INGOT_VARIANT
#endif

// A model calls only some of the functions in its copy of the runtime.
#if (defined(__GNUC__) || defined(__clang__)) && defined(__OPTIMIZE__)
#define INGOT_INLINE inline __attribute__((always_inline, unused))
#define INGOT_LAMBDA __attribute__((always_inline))
#elif defined(__GNUC__) || defined(__clang__)
#define INGOT_INLINE inline __attribute__((unused))
#define INGOT_LAMBDA
#else
#define INGOT_INLINE inline
#define INGOT_LAMBDA
#endif

// A kernel stays a function of its own: equal layers share it, and stack frames do not add up.
#if defined(__GNUC__) || defined(__clang__)
#define INGOT_KERNEL __attribute__((noinline, unused))
#else
#define INGOT_KERNEL
#endif

// Old GCC takes a variable as unused where only a discarded `if constexpr` reads it, and a generic
// lambda as standing where it is called.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 10
#pragma GCC diagnostic ignored "-Wunused-but-set-parameter"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wshadow"
#endif

// Clang reports each of a layer's parameters that its kernel has no need of. An attribute on all of
// them would bury the numbers.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wunused-const-variable"
#endif

// For loops over a register tile, whose counts are small constants.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"  // They are hints.
#define INGOT_UNROLL _Pragma("unroll")
#define INGOT_UNROLL_BY_4 _Pragma("unroll 4")
#define INGOT_NO_UNROLL _Pragma("nounroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define INGOT_UNROLL _Pragma("GCC unroll 64")
#define INGOT_UNROLL_BY_4 _Pragma("GCC unroll 4")
#define INGOT_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define INGOT_UNROLL
#define INGOT_UNROLL_BY_4
#define INGOT_NO_UNROLL
#endif

namespace ingot {
inline namespace INGOT_VARIANT {

// Where Clang 19 vectorizes a strided loop over words for Helium, it scales the stride twice. It
// leaves volatile accesses alone.
template <class T, size_t Bytes = sizeof(T)>
struct Accessed {
  using Type = T;
};
#if defined(__clang__) && __clang_major__ >= 19 && defined(__ARM_FEATURE_MVE)
template <class T>
struct Accessed<T, 4> {
  using Type = volatile T;
};
#endif

// Weights are stored as characters and arena bytes change type from layer to layer, so every
// element goes through read() and write(), which may alias anything.
template <class T>
INGOT_INLINE T read(const T* from) {
#if defined(__GNUC__)
  typedef typename Accessed<T>::Type __attribute__((may_alias)) Aliasing;
  return *static_cast<const Aliasing*>(from);
#else
  T value;
  memcpy(&value, from, sizeof value);
  return value;
#endif
}

// Past an open size there may be any byte.
INGOT_INLINE bool read(const bool* from) {
  return read(reinterpret_cast<const unsigned char*>(from)) != 0;
}

template <class T>
INGOT_INLINE void write(T* to, T value) {
#if defined(__GNUC__)
  typedef typename Accessed<T>::Type __attribute__((may_alias)) Aliasing;
  *static_cast<Aliasing*>(to) = value;
#else
  memcpy(to, &value, sizeof value);
#endif
}

// The elements that start `offset` bytes into the arena or into an array of weights.
template <class T>
INGOT_INLINE T* at(void* bytes, size_t offset = 0) {
  void* first = static_cast<unsigned char*>(bytes) + offset;
  return static_cast<T*>(first);
}

template <class T>
INGOT_INLINE const T* at(const void* bytes, size_t offset = 0) {
  const void* first = static_cast<const unsigned char*>(bytes) + offset;
  return static_cast<const T*>(first);
}

template <class To, class From>
INGOT_INLINE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From), "sizes differ");
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
#if defined(INGOT_ASSUMES_FINITE)
  // Infinities are made and NaNs are found through here, so the optimizer must not see the value.
  if constexpr (sizeof to <= sizeof(void*)) {
    __asm__("" : "+r"(to));
  } else {
    __asm__("" : "+m"(to));
  }
#endif
  return to;
}

// By the bits, since a compiler may have been told that x == x.
INGOT_INLINE bool hasNanBits(float x) { return bitCast<uint32_t>(x) << 1 > 0xFF000000; }
INGOT_INLINE bool hasNanBits(double x) { return bitCast<uint64_t>(x) << 1 > uint64_t{0x7FF} << 53; }

// Under -ffast-math, GCC 7 for x86 takes a NaN as equal to anything, whatever the pragmas say.
template <class Float>
INGOT_INLINE bool areEqualNumbers(Float a, Float b) {
  return a == b && !hasNanBits(a) && !hasNanBits(b);
}

// The same pointer or integer, of which the optimizer knows nothing.
template <class T>
INGOT_INLINE T opaque(T value) {
#if defined(__GNUC__)
  __asm__("" : "+r"(value));
#endif
  return value;
}

// A hint, which is harmless at any address.
INGOT_INLINE void prefetch([[maybe_unused]] uintptr_t address) {
#if defined(__GNUC__)
  __builtin_prefetch(bitCast<const void*>(address), 0, 2);
#endif
}

[[maybe_unused]] constexpr int lesser(int a, int b) { return a < b ? a : b; }
[[maybe_unused]] constexpr int greater(int a, int b) { return a > b ? a : b; }
[[maybe_unused]] constexpr int divideUp(int a, int b) { return (a + b - 1) / b; }

// For an index that is not negative.
template <int Divisor>
constexpr int quotient(int index) {
  return static_cast<int>(static_cast<unsigned>(index) / unsigned{Divisor});
}

// One coordinate of a row-major index.
template <int Below, int Size>
constexpr int digit(int index) {
  return Size == 1 ? 0 : quotient<Below>(index) - quotient<Below * Size>(index) * Size;
}

// The part of a layer that one call computes: [begin, end) of its pixels or its channel blocks.
// Aligned so that GCC for Arm keeps it in registers, and not in a stack slot for every call.
struct alignas(8) Range {
  int begin, end;
};

// What one run needs of a layer on [pixels, size, ...] that is laid out for more. A kernel takes
// it as a last argument, which code with fixed sizes leaves out.
struct Needed {
  Range pixels;
  int size, count;
};

template <int Pixels, int Size, int Count = 0>
constexpr Needed neededOf() {
  return {{0, Pixels}, Size, Count};
}

template <int, int, int = 0>
constexpr Needed neededOf(Needed given) {
  return given;
}

// Carries a constant into a generic lambda.
template <int N>
struct Int {
  static constexpr int kValue = N;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
