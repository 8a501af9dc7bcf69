#include "compiler/arithmetic/formulas.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "compiler/ir/evaluator.h"

namespace ingot::quantized {
namespace {

int64_t widthOf(Expr x) { return bitsOf(x->dtype()); }

// One saturates.
Expr fraction(Expr beside, double real) {
  const int64_t wide = std::llround(std::ldexp(real, 31));
  return beside.like(static_cast<double>(
      std::min(ingot::roundingShift(wide, 32 - widthOf(beside)), highestOf(beside->dtype()))));
}

// From -1/4 to 0: four terms of the series around -1/8.
Expr expNearZero(Expr a) {
  const Expr x = a + fraction(a, 0.125), square = highMul(x, x);
  const Expr higher = roundingShift(highMul(square, square), 2) + highMul(square, x);
  const Expr terms = x + roundingShift(highMul(higher, fraction(a, 1.0 / 3)) + square, 1);
  const Expr centre = fraction(a, std::exp(-0.125));
  const Expr rest = highMul(terms, centre);
  return (widthOf(a) == 16 ? rest.min(fraction(a, 1) - centre) : rest) + centre;
}

Expr leadingZeros(Expr x) { return x.apply(ops::LeadingZeros); }

// 1 / (1 + x)
Expr inverseOfOnePlus(Expr x) { return saturatingShift(x.apply(ops::FixedReciprocal), 1); }

}  // namespace

Expr saturatingShift(Expr x, int64_t count) {
  if (count == 0) return x;
  const int64_t most = highestOf(x->dtype()) >> count;
  return (x > most).select(x.like(static_cast<double>(highestOf(x->dtype()))),
                           shiftedLeft(x.max(x.like(static_cast<double>(-most - 1))), count));
}

Expr roundedAway(Expr x) {
  // Adding a half would round the number just under it up to 1.
  const double underHalf =
      x->dtype() == DType::F32 ? std::nextafter(0.5F, 0.0F) : std::nextafter(0.5, 0.0);
  const Expr magnitude = (x.apply(ops::Abs) + underHalf).apply(ops::Floor);
  return (x < 0).select(-magnitude, magnitude);
}

Expr multiplied(Expr x, Expr value, Expr shift, Rounding rounding) {
  const Expr before = (shift.like(rounding == Rounding::Once) - shift).max(shift.like(0));
  x = shiftedLeft(x, before);
  if (rounding == Rounding::Twice) return roundingShift(highMul(x, value), shift);
  const Expr halves =
      shiftedRight(x.to(DType::I64) * value.to(DType::I64), (shift + before + 30).to(DType::I64));
  return shiftedRight(halves + 1, 1).to(DType::I32);
}

Expr multiplied(Expr x, Multiplier by) {
  const Expr product = highMul(shiftedLeft(x, std::max<int64_t>(-by.shift, 0)), by.value);
  return roundingShift(product, std::max<int64_t>(by.shift, 0));
}

Expr narrowed(Expr steps, const Rescale& to, DType dtype) {
  return (steps + to.zero)
      .clip(static_cast<double>(to.low), static_cast<double>(to.high))
      .to(dtype);
}

Expr fixedExp(Expr x, int64_t bits) {
  const int64_t fractionBits = widthOf(x) - 1 - bits, quarter = int64_t{1} << (fractionBits - 2);
  const auto masked = [](Expr y, int64_t mask) { return y & y.like(static_cast<double>(mask)); };
  const Expr near = masked(x, quarter - 1) - quarter, rest = near - x;
  Expr y = expNearZero(saturatingShift(near, bits));
  for (int power = -2; power < std::min<int64_t>(bits, 5); ++power) {
    y = masked(rest, int64_t{1} << (fractionBits + power))
            .equals(x.like(0))
            .select(y, highMul(y, fraction(x, std::exp(-std::ldexp(1, power)))));
  }
  if (bits > 5) y = (x < -(int64_t{32} << fractionBits)).select(x.like(0), y);
  return x.equals(x.like(0)).select(fraction(x, 1), y);
}

Expr fixedSigmoid(Expr x, int64_t bits) {
  const Expr upper = inverseOfOnePlus(fixedExp((x > 0).select(-x, x), bits));
  return x.equals(x.like(0)).select(fraction(x, 0.5),
                                    (x > 0).select(upper, fraction(x, 1) - upper));
}

Expr fixedTanh(Expr x, int64_t bits) {
  const Expr power = fixedExp((x < 0).select(x, -x), bits + 1);
  const Expr magnitude = saturatingShift(power.apply(ops::FixedReciprocal) - fraction(x, 0.25), 2);
  return x.equals(x.like(0)).select(x, (x < 0).select(-magnitude, magnitude));
}

Normalized reciprocalOf(Expr x, int64_t bits) {
  const Expr zeros = leadingZeros(x);
  return {inverseOfOnePlus(shiftedLeft(x, zeros) & x.like(INT32_MAX)),
          x.like(static_cast<double>(bits)) - zeros};
}

// Five of Newton's steps, with three integer bits, on the number times a power of 4.
Normalized inverseRootOf(Expr x) {
  const Expr pairs = shiftedRight(leadingZeros(x) - 1, 1) - 1;
  const Expr scaled = (pairs < 0).select(shiftedRight(x, 2), shiftedLeft(x, pairs * 2));
  const Expr half = roundingShift(shiftedRight(scaled, 1), 1);
  Expr y = x.like(0x1p28);
  for (int step = 0; step < 5; ++step) {
    const Expr cube = saturatingShift(highMul(highMul(y, y), y), 6);
    y = saturatingShift(highMul(y, 3 << 27) - highMul(half, cube), 3);
  }
  y = highMul(y, fraction(x, std::numbers::sqrt2 / 2));
  const Expr shift = x.like(11) - pairs, isTiny = x <= 1;
  return {isTiny.select(fraction(x, 1), shiftedLeft(y, (-shift).max(x.like(0)))),
          isTiny.select(x.like(0), shift.max(x.like(0)))};
}

// A power of the root of 2, and a rational function of what is left.
Expr fixedLog(Expr x) {
  const double root = std::sqrt(std::numbers::sqrt2);
  const auto times = [&](Expr y, double real) { return highMul(y, fraction(x, real)); };
  const auto shifted = [&](Expr y, Expr count) {
    return (leadingZeros(y) <= count).select(fraction(x, 1), shiftedLeft(y, count));
  };
  const Expr zeros = leadingZeros(x), fewer = leadingZeros(times(x, std::sqrt(0.5))) - 1;
  const Expr r =
      saturatingShift(times(shifted(x, zeros - 1), std::sqrt(0.5)), 1).min(shifted(x, fewer));
  const Expr power = (shiftedLeft(x.like(12) - zeros, 25) + (1 << 23))
                         .max(shiftedLeft(x.like(12) - fewer, 25) - (1 << 23));
  const Expr centre = fraction(x, 1 / root), q = (r - centre) * 2, square = highMul(q, q);
  const Expr mean = shiftedRight(r.to(DType::I64) + centre.to(DType::I64) + 1, 1).to(DType::I32);
  const Expr above = highMul(q, r) + times(highMul(q, square), 11.0 / 240 * root);
  const Expr below = highMul(mean, q + fraction(x, 2 / root - root) + times(square, root / 20)) +
                     times(q, root / 4);
  return saturatingShift(
      times(power, std::numbers::ln2) + highMul(roundingShift(above, 6), inverseOfOnePlus(below)),
      1);
}

Tensor tabulated(int64_t first, int64_t count, llvm::function_ref<Expr(Expr)> formula) {
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), first);
  Graph graph;
  Builder b(graph);
  return evaluateConstant(formula({b, b.constant(Tensor::fromInts({DType::I32, {count}}, all))}))
      .value();
}

}  // namespace ingot::quantized
