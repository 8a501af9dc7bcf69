// The integer arithmetic of quantized layers, the same on every target. Each step comes in two
// forms: with its numbers in its type, and with numbers that a blob brings.
#pragma once

#include "vectors.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The steps of one layer are empty bases of one class, which take no room only if their Owners
// differ.
template <class Owner, int Low, int High>
struct Bounds {
  static constexpr int low = Low, high = High;

  static INGOT_INLINE IntVec clamp(IntVec value) { return value.clamp<Low, High>(); }
  template <class T>
  static INGOT_INLINE void store(T* to, IntVec value) {
    value.storeClamped<Low, High>(to);
  }
  // `Count` lanes, which run on from each vector into the next.
  template <int Count, class T>
  static INGOT_INLINE void store(T* to, IntVec* values) {
    storeClamped<Count, Low, High>(to, values);
  }
};

struct StoredBounds {
  int low, high;

  INGOT_INLINE IntVec clamp(IntVec value) const { return value.clamp(low, high); }
  template <class T>
  INGOT_INLINE void store(T* to, IntVec value) const {
    store<IntVec::kLanes>(to, &value);
  }
  template <int Count, class T>
  INGOT_INLINE void store(T* to, IntVec* values) const {
    constexpr int kVectors = divideUp(Count, IntVec::kLanes), kHalf = 1 << (8 * sizeof(T) - 1);
    INGOT_UNROLL
    for (int i = 0; i < kVectors; ++i) values[i] = clamp(values[i]);
    storeClamped<Count, -kHalf, kHalf - 1>(to, values);
  }
};

// A factor is a multiplier in each lane. It is stored as kWords int32, and word(i) loads each.
struct PlainFactors {
  static constexpr int kWords = 1;

  template <class Word>
  static INGOT_INLINE IntVec factor(Word word) {
    return word(0);
  }
};

INGOT_INLINE IntVec factorOf(int32_t multiplier) { return IntVec::splat(multiplier); }

// Brings an int32 sum to int8 or int16: Zero + sum * 2^Shift * multiplier / 2^32, rounded once.
template <int Shift, int Zero, int Low, int High>
struct Rescale : Bounds<struct OfRescale, Low, High>, PlainFactors {
  static constexpr int zero = Zero;

  static INGOT_INLINE IntVec shifted(IntVec sum) { return sum.shiftLeft<Shift>(); }
  static INGOT_INLINE IntVec apply(IntVec sum, IntVec multiplier) {
    return shifted(sum).template scale<Zero>(multiplier);
  }
};

// `numbers` are in the order of the template's parameters, here and below.
struct StoredRescale : StoredBounds, PlainFactors {
  int power, zero;

  INGOT_INLINE explicit StoredRescale(const int32_t* numbers)
      : StoredBounds{read(numbers + 2), read(numbers + 3)},
        power(1 << read(numbers)),
        zero(read(numbers + 1)) {}

  INGOT_INLINE IntVec shifted(IntVec sum) const { return sum * IntVec::splat(power); }
  INGOT_INLINE IntVec apply(IntVec sum, IntVec multiplier) const {
    return shifted(sum).scale<0>(multiplier) + IntVec::splat(zero);
  }
};

// A Rescale, and then a ScaledSum with a constant. A factor's second word is all that the constant
// and the offset add.
template <class Rescaling, int32_t By, int Shift, int Low, int High>
struct ThenAdding : Bounds<struct OfRescale, Low, High> {
  static constexpr int kWords = 2;

  struct Factor {
    IntVec multiplier, added;
  };

  template <class Word>
  static INGOT_INLINE Factor factor(Word word) {
    return {word(0), word(1)};
  }
  static INGOT_INLINE IntVec apply(IntVec sum, Factor by) {
    const IntVec first = Rescaling::clamp(Rescaling::apply(sum, by.multiplier));
    return (first * IntVec::splat(By) + by.added).template shiftRight<Shift>();
  }
};

// Leaves sums as int32.
struct KeepSums {
  static constexpr int kWords = 0;

  template <class Word>
  static INGOT_INLINE IntVec factor(Word) {
    return IntVec::splat(0);
  }
  static INGOT_INLINE IntVec apply(IntVec sum, IntVec) { return sum; }
  template <int Count>
  static INGOT_INLINE void store(int32_t* to, IntVec* values) {
    storeLanes<Count>(to, *values);
    if constexpr (Count > IntVec::kLanes)
      store<Count - IntVec::kLanes>(to + IntVec::kLanes, values + 1);
  }
};

// An exact tie goes to the neighbour with the lowest bit `parity`, or up if that is negative.
template <class Shift>
INGOT_INLINE IntVec roundedSum(IntVec sum, int parity, Shift shift) {
  if (parity < 0) return shift(sum);
  // Taking 1 from the sum changes only a tie.
  const IntVec wrongBit = (shift(sum) + IntVec::splat(parity)) * IntVec::splat(INT32_MIN);
  return shift(sum + wrongBit.shiftRight<31>());
}

// Adds values of different scales. Offset holds the three zero points and the rounding.
template <int32_t First, int32_t Second, int32_t Offset, int Shift, int Low, int High, int Parity>
struct ScaledSum : Bounds<struct OfSum, Low, High> {
  static INGOT_INLINE IntVec apply(IntVec a, IntVec b) {
    const IntVec sum = a * IntVec::splat(First) + IntVec::splat(Offset) + b * IntVec::splat(Second);
    return roundedSum(sum, Parity, [](IntVec x) INGOT_LAMBDA { return x.shiftRight<Shift>(); });
  }
};

struct StoredScaledSum : StoredBounds {
  int32_t first, second, offset, shift, parity;

  INGOT_INLINE explicit StoredScaledSum(const int32_t* numbers)
      : StoredBounds{read(numbers + 4), read(numbers + 5)},
        first(read(numbers)),
        second(read(numbers + 1)),
        offset(read(numbers + 2)),
        shift(read(numbers + 3)),
        parity(read(numbers + 6)) {}

  INGOT_INLINE IntVec apply(IntVec a, IntVec b) const {
    const IntVec sum = a * IntVec::splat(first) + IntVec::splat(offset) + b * IntVec::splat(second);
    return roundedSum(sum, parity, [&](IntVec x) INGOT_LAMBDA { return x.shiftRight(shift); });
  }
};

// Multiplies values, each less its zero point.
template <class Rescaling, class Factor = int32_t>
struct ScaledProduct : Rescaling {
  int32_t firstZero, secondZero;
  Factor multiplier;

  INGOT_INLINE ScaledProduct(Rescaling rescaling, int32_t first, int32_t second, Factor by)
      : Rescaling(rescaling), firstZero(first), secondZero(second), multiplier(by) {}

  INGOT_INLINE IntVec apply(IntVec a, IntVec b) const {
    const IntVec product = (a + IntVec::splat(-firstZero)) * (b + IntVec::splat(-secondZero));
    return Rescaling::apply(product, factorOf(multiplier));
  }
};

// out = op(a, b) for `Count` elements. `out` may be `a` or `b`.
template <int Count, class Op, class A, class B, class Out>
INGOT_INLINE void combine(const Op& op, const A* a, const B* b, Out* out) {
  forVectors<Count>([&](int i, auto lanes) INGOT_LAMBDA {
    constexpr int kUsed = decltype(lanes)::kValue;
    IntVec result = op.apply(loadLanes<kUsed>(a + i), loadLanes<kUsed>(b + i));
    op.template store<kUsed>(out + i, &result);
  });
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
