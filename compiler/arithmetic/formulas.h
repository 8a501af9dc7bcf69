// TensorFlow Lite's fixed-point functions as elementwise ops, on i16 or i32. A number with `bits`
// integer bits lies between -2^bits and 2^bits; results have none.
#pragma once

#include "compiler/arithmetic/scales.h"
#include "compiler/ops/expr.h"

namespace ingot::quantized {

inline Expr highMul(Expr a, Operand b) { return a.apply(ops::HighMul, b.beside(a)); }
inline Expr roundingShift(Expr x, Operand count) {
  return count.is(0) ? x : x.apply(ops::RoundingShift, count.beside(x));
}
inline Expr shiftedLeft(Expr x, Operand count) {
  return count.is(0) ? x : x.apply(ops::ShiftLeft, count.beside(x));
}
inline Expr shiftedRight(Expr x, Operand count) {
  return count.is(0) ? x : x.apply(ops::ShiftRight, count.beside(x));
}
Expr saturatingShift(Expr x, int64_t count);
// Of floats, with ties away from zero.
Expr roundedAway(Expr x);

// Multiplier::times, of i32. The parts of the multiplier may vary from element to element.
Expr multiplied(Expr x, Expr value, Expr shift, Rounding rounding = Rounding::Twice);
Expr multiplied(Expr x, Multiplier by);
// Adds the zero point, clamps, and casts.
Expr narrowed(Expr steps, const Rescale& to, DType dtype);

// For x <= 0.
Expr fixedExp(Expr x, int64_t bits);
Expr fixedSigmoid(Expr x, int64_t bits);
Expr fixedTanh(Expr x, int64_t bits);

// A number as fraction / 2^shift.
struct Normalized {
  Expr fraction, shift;
};
// Of a positive i32 with so many integer bits.
Normalized reciprocalOf(Expr x, int64_t bits);
// Of an i32 that is a whole number.
Normalized inverseRootOf(Expr x);
// Of an i32 that is at least 1 and has 12 integer bits. The result has 5.
Expr fixedLog(Expr x);

// The results of a formula on i32 for the constants first, first + 1, ...
Tensor tabulated(int64_t first, int64_t count, llvm::function_ref<Expr(Expr)> formula);

}  // namespace ingot::quantized
