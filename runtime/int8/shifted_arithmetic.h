// The steps of arithmetic.h for multipliers that each have a shift of their own.
#pragma once

#include "arithmetic.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// value / 2^(31 + shift)
struct ShiftedMultiplier {
  int32_t value, shift;
};

struct ShiftedFactor {
  IntVec value, shift;
};

INGOT_INLINE ShiftedFactor factorOf(ShiftedMultiplier by) {
  return {IntVec::splat(by.value), IntVec::splat(by.shift)};
}

struct ShiftedFactors {
  static constexpr int kWords = 2;

  template <class Word>
  static INGOT_INLINE ShiftedFactor factor(Word word) {
    return {word(0), word(1)};
  }
};

// Zero + sum * factor. With Twice, the product is rounded with ties up, and then shifted with ties
// away from zero; otherwise it is rounded once, with ties up. Only with Steep may a shift be under
// 1, and only with Signed do results under Zero matter.
template <bool Twice, bool Steep, bool Signed, int Zero>
INGOT_INLINE IntVec multiplied(IntVec sum, ShiftedFactor by) {
  if constexpr (!Steep && !(Twice && Signed))
    return sum.shiftedProduct<Twice, Zero>(by.value, by.shift);
  IntVec lack = IntVec::splat(0);  // What the shift is short of 1.
  if constexpr (Steep) {
    lack = (IntVec::splat(1) + by.shift * IntVec::splat(-1)).clamp(0, 31);
    sum = sum.shiftLeft(Twice ? (lack + IntVec::splat(-1)).clamp(0, 31) : lack);
  }
  IntVec product = sum.highProduct<Twice>(by.value);
  if constexpr (Steep && Twice) product = product.shiftLeft(lack.clamp(0, 1));
  if constexpr (Twice && Signed) product = product + product.shiftRight<31>();
  return product.shiftRounded<Zero>(Steep ? by.shift + lack : by.shift);
}

template <bool Twice, bool Steep, int Zero, int Low, int High>
struct ShiftedRescale : Bounds<struct OfRescale, Low, High>, ShiftedFactors {
  static constexpr int zero = Zero;

  static INGOT_INLINE IntVec apply(IntVec sum, ShiftedFactor by) {
    return multiplied<Twice, Steep, (Low < Zero), Zero>(sum, by);
  }
};

template <bool Twice>
struct StoredShiftedRescale : StoredBounds, ShiftedFactors {
  int zero;

  // The zero point and the bounds.
  INGOT_INLINE explicit StoredShiftedRescale(const int32_t* numbers)
      : StoredBounds{read(numbers + 1), read(numbers + 2)}, zero(read(numbers)) {}

  INGOT_INLINE IntVec apply(IntVec sum, ShiftedFactor by) const {
    return multiplied<Twice, true, true, 0>(sum, by) + IntVec::splat(zero);
  }
};

// Adds values of different scales. Each is shifted left by Bits and multiplied, and then so is
// their sum, always rounding twice. The numbers are the bounds; a zero point, a multiplier and a
// shift for each value; and those three for the sum. A negative multiplier subtracts.
template <class Numbers, int Bits>
struct SumInSteps : Numbers {
  using Numbers::number;
  using Numbers::Numbers;

  INGOT_INLINE IntVec apply(IntVec a, IntVec b) const {
    return scaled(term<0>(a) + term<3>(b), number(7), number(8)) + IntVec::splat(number(6));
  }

 private:
  static INGOT_INLINE IntVec scaled(IntVec x, int32_t multiplier, int32_t shift) {
    const IntVec product = x.highProduct<true>(IntVec::splat(multiplier));
    const IntVec half = IntVec::splat(1 << (shift - 1));
    return (product + product.shiftRight<31>() + half).shiftRight(shift);
  }

  // Only the value with the greater scale has no shift, and it is halved.
  template <int First>
  INGOT_INLINE IntVec term(IntVec x) const {
    const int32_t zero = number(First), by = number(First + 1), shift = number(First + 2);
    x = shift == 0 ? x.shiftLeft<Bits - 1>() + IntVec::splat(-zero * (1 << (Bits - 1)))
                   : scaled(x.shiftLeft<Bits>() + IntVec::splat(-zero * (1 << Bits)),
                            by < 0 ? -by : by, shift);
    return by < 0 ? x * IntVec::splat(-1) : x;
  }
};

template <int Low, int High, int32_t... Others>
struct NumbersInCode : Bounds<struct OfSum, Low, High> {
  static INGOT_INLINE constexpr int32_t number(int index) {
    int32_t found = 0;
    ((found = index-- == 0 ? Others : found), ...);
    return found;
  }
};

struct NumbersInBlob : StoredBounds {
  const int32_t* others;

  INGOT_INLINE explicit NumbersInBlob(const int32_t* numbers)
      : StoredBounds{read(numbers), read(numbers + 1)}, others(numbers + 2) {}
  INGOT_INLINE int32_t number(int index) const { return read(others + index); }
};

template <int32_t... Numbers>
using ShiftedSum = SumInSteps<NumbersInCode<Numbers...>, 20>;
using StoredShiftedSum = SumInSteps<NumbersInBlob, 20>;
// Where a value is int16.
template <int32_t... Numbers>
using WideSum = SumInSteps<NumbersInCode<Numbers...>, 15>;
using StoredWideSum = SumInSteps<NumbersInBlob, 15>;

}  // namespace INGOT_VARIANT
}  // namespace ingot
