// The FFT in int32, for cores without an FPU. Each pass halves its numbers as often as its sums
// could double them, so none overflows if both parts of every input are at most 2^29.
#pragma once

#include "numbers.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct FixedComplex {
  int32_t re, im;

  static INGOT_INLINE FixedComplex at(const int32_t* pairs, ptrdiff_t index) {
    return {read(pairs + 2 * index), read(pairs + 2 * index + 1)};
  }
  INGOT_INLINE void put(int32_t* pairs, ptrdiff_t index) const {
    write(pairs + 2 * index, re), write(pairs + 2 * index + 1, im);
  }

  INGOT_INLINE FixedComplex operator+(FixedComplex z) const { return {re + z.re, im + z.im}; }
  INGOT_INLINE FixedComplex operator-(FixedComplex z) const { return {re - z.re, im - z.im}; }
  INGOT_INLINE FixedComplex operator>>(int bits) const { return {re >> bits, im >> bits}; }
  INGOT_INLINE FixedComplex timesMinusI() const { return {im, -re}; }
  INGOT_INLINE FixedComplex conjugate() const { return {re, -im}; }
  // Half the product with a root that has 31 fraction bits.
  INGOT_INLINE FixedComplex halfTurned(FixedComplex root) const {
    return {roughHighHalf(re, root.re) - roughHighHalf(im, root.im),
            roughHighHalf(re, root.im) + roughHighHalf(im, root.re)};
  }
};

[[maybe_unused]] constexpr int halvingsFor(int radix) {
  return radix <= 1 ? 0 : 1 + halvingsFor(divideUp(radix, 2));
}

// The transform of Radix numbers, `span` apart, but for the last halving.
template <int Radix>
INGOT_INLINE void fixedButterfly(const int32_t* data, ptrdiff_t span, const int32_t* roots,
                                 ptrdiff_t rootStep, FixedComplex (&y)[Radix]) {
  const auto x = [&](int q) INGOT_LAMBDA { return FixedComplex::at(data, q * span); };
  if constexpr (Radix == 2) {
    y[0] = x(0) + x(1), y[1] = x(0) - x(1);
  } else if constexpr (Radix == 4) {
    const FixedComplex evenSum = (x(0) + x(2)) >> 1, evenDifference = (x(0) - x(2)) >> 1;
    const FixedComplex oddSum = (x(1) + x(3)) >> 1, turned = (x(1) - x(3)).timesMinusI() >> 1;
    y[0] = evenSum + oddSum, y[1] = evenDifference + turned, y[2] = evenSum - oddSum,
    y[3] = evenDifference - turned;
  } else {
    constexpr int kShift = halvingsFor(Radix) - 2;
    for (FixedComplex& sum : y) sum = x(0) >> (kShift + 1);
    INGOT_NO_UNROLL
    for (int q = 1; q < Radix; ++q) {
      y[0] = y[0] + (x(q) >> (kShift + 1));
      INGOT_NO_UNROLL
      for (int k = 1, power = q; k < Radix; ++k, power += power + q < Radix ? q : q - Radix)
        y[k] = y[k] + (x(q) >> kShift).halfTurned(FixedComplex::at(roots, power * rootStep));
    }
  }
}

// As fftPass, decimating in frequency.
template <int Radix>
INGOT_KERNEL void fixedPass(int32_t* data, ptrdiff_t blocks, ptrdiff_t span, const int32_t* roots) {
  for (int32_t* end = data + 2 * blocks * Radix * span; data != end; data += 2 * Radix * span) {
    for (ptrdiff_t j = 0; j < span; ++j) {
      FixedComplex y[Radix];
      fixedButterfly<Radix>(data + 2 * j, span, roots, span * blocks, y);
      (y[0] >> 1).put(data, j);
      INGOT_NO_UNROLL
      for (int q = 1; q < Radix; ++q)
        (j == 0 ? y[q] >> 1 : y[q].halfTurned(FixedComplex::at(roots, q * j * blocks)))
            .put(data, j + q * span);
    }
  }
}

// As FftTables, with 31 fraction bits.
struct FixedFftTables {
  const int32_t *roots, *places, *untangle;
};

// With Paired, Length real numbers go as half as many pairs. The bins are 2^kHalvings too small.
template <int Length, bool Paired, int... Radix>
struct FixedFft {
  static constexpr bool kPaired = Paired;
  static constexpr int kLength = Length, kSize = Paired ? Length / 2 : Length,
                       kHalvings = (halvingsFor(Radix) + ... + Paired);

  static INGOT_INLINE void run(int32_t* data, const FixedFftTables& tables) {
    int blocks = 1;
    ((fixedPass<Radix>(data, blocks, kSize / blocks / Radix, tables.roots), blocks *= Radix), ...);
  }

  static INGOT_INLINE FixedComplex bin(const int32_t* data, const FixedFftTables& tables, int k) {
    const FixedComplex z = FixedComplex::at(data, read(tables.places + k));
    if constexpr (!Paired) return z;
    const FixedComplex mirror = FixedComplex::at(data, read(tables.places + kSize - k)).conjugate();
    return ((z + mirror) >> 2) + (z - mirror).halfTurned(FixedComplex::at(tables.untangle, k));
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
