// Numbers between -1 and 1 as integers of 16 or 32 bits, and how products with them are rounded.
// docs/reference/quantization.md gives the formulas.
#pragma once

#include "compiler/ir/attributes.h"

namespace ingot {

// As a sum of 32 bits has it.
inline int64_t wrapped(int64_t value) { return static_cast<int32_t>(value); }

// The product of two such numbers. Ties go up, and -1 times -1 saturates.
int64_t highProduct(int64_t a, int64_t b, int bits = 32);
// x / 2^count, with ties away from zero. The count is taken as from 0 to 62.
int64_t roundingShift(int64_t x, int64_t count);
// 2 / (1 + x) with two integer bits, for x from 0 to 1, by three of Newton's steps.
int64_t fixedReciprocal(int64_t x, int bits = 32);

// The attribute `rounding` of an integer op.
enum class Rounding : uint8_t {
  Plain,  // Left out. All multipliers share one exponent, and a product is rounded once.
  Once,   // Each has its own exponent.
  Twice,  // The same, but the product is rounded before and after that exponent is applied.
};
Rounding roundingIn(const Attrs& attrs);
void setRounding(Attrs& attrs, Rounding rounding);

// value / 2^(31 + shift). Under the plain rounding, see Rescale.
struct Multiplier {
  int64_t value = 0, shift = 0;

  // The nearest with 31 bits; or the next above that, under which exact ties go away from zero.
  static Multiplier of(double real);
  static Multiplier above(double real);

  void check() const;
  // Whether it may make a number larger than half of what it was.
  bool isSteep() const { return shift < 1; }
  // Of an i32, once or twice.
  int64_t times(int64_t x, Rounding rounding = Rounding::Twice) const;
};

}  // namespace ingot
