// Softmax, and the operators that divide by a norm. All work along the last axis.
#include "compiler/arithmetic/layers.h"
#include "compiler/frontend/formulas.h"
#include "compiler/tflite/parts/curves.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

int64_t lastAxis(Node& n) { return n.inputOfRankAtLeast(0, 1)->rank() - 1; }

// As i32.
Expr distancesBelowGreatest(Node& n) {
  return reduced(n.input(0), "max", lastAxis(n)).to(DType::I32) - n.input(0).to(DType::I32);
}

Expr lookedUp(const Tensor& table, Expr positions) {
  return gathered(positions.with(positions.builder().constant(table, "table")), positions, 0);
}

// With 12 integer bits.
Expr sumOfExponentials(Expr exponentials) {
  const Expr terms = roundingShift(exponentials, 12).to(DType::I64);
  return reduced(terms, "sum", terms->rank() - 1).min(terms.like(INT32_MAX)).to(DType::I32);
}

Expr softmaxOfBytes(Node& n, double scale) {
  if (resultTypeOf(n) == DType::I8)
    return n.expr(scaledSoftmax(n.b, {n.input(0), scale, 0}, lastAxis(n)));
  const Expr exponentials =
      lookedUp(SoftmaxTables::of(scale).exponentials, distancesBelowGreatest(n));
  const Normalized inverse = reciprocalOf(sumOfExponentials(exponentials), 12);
  return narrowed(roundingShift(highMul(exponentials, inverse.fraction), inverse.shift + 15),
                  {.zero = INT16_MIN, .low = INT16_MIN, .high = INT16_MAX}, DType::I16);
}

// One table has exp from -10 to 0, and another 1 / (1 + x) from 0 to 1.
template <class Real>
Expr softmaxOfShorts(Node& n, double scale) {
  constexpr Real kSteps = 65535;
  const Tensor powers =
      curveOfShorts<Real>([](Real x) { return std::exp(x); }, 10 / kSteps, INT16_MAX, 2 / kSteps);
  const Tensor inverses =
      curveOfShorts<Real>([](Real x) { return 1 / (1 + x); }, 1 / kSteps, INT16_MIN, 2 / kSteps);
  const Expr exponents =
      multiplied(-distancesBelowGreatest(n), Multiplier::of(scale / (10.0 / 65535)));
  const Expr exponentials =
      interpolated((exponents + INT16_MAX).clip(INT16_MIN, INT16_MAX), powers);
  const Expr sum = reduced(exponentials, "sum", lastAxis(n)), zeros = sum.apply(ops::LeadingZeros);
  const Expr fraction =
      shiftedRight(shiftedRight(shiftedLeft(sum, zeros - 1), 13) + 1, 1) - (3 << 15);
  const Expr shares = exponentials * interpolated(fraction.clip(INT16_MIN, INT16_MAX), inverses);
  return roundingShift(shares, sum.like(31) - zeros).clip(0, INT16_MAX).to(DType::I16);
}

Expr softmax(Node& n) {
  const double beta = n.real("beta", 0);
  if (!isQuantized(n)) return softmaxed(n.input(0) * beta, lastAxis(n));
  const double scale = scaledOf(n).scale * beta;
  if (n.input(0)->dtype() == DType::I8) return softmaxOfBytes(n, scale);
  return n.arithmetic() == Arithmetic::TfLite ? softmaxOfShorts<double>(n, scale)
                                              : softmaxOfShorts<float>(n, scale);
}

// The result has the scale 1 / 16, and its greatest integer stands for 0.
Expr logSoftmax(Node& n) {
  if (!isQuantized(n)) return softmaxed(n.input(0), lastAxis(n), /*log=*/true);
  require(n.input(0)->dtype() == DType::I8, "it has no form for i16");
  const SoftmaxTables tables = SoftmaxTables::of(scaledOf(n).scale);
  const Expr distances = distancesBelowGreatest(n);
  const Expr log = fixedLog(sumOfExponentials(lookedUp(tables.exponentials, distances)));
  // What would fall under -32 is the least result, as all under -16 is.
  const Expr exponents = lookedUp(tables.differences, distances).max(log + INT32_MIN);
  const Expr steps =
      (distances <= tables.reach).select(roundingShift(exponents - log, 22), log.like(-256));
  return narrowed(steps, {.zero = 127}, DType::I8);
}

// A quantized result has the scale 1 / 128.
Expr normalizeLength(Node& n) {
  require(n.word("fused_activation_function", "NONE") == "NONE",
          "it cannot have a fused activation");
  if (!isQuantized(n)) return normalized(n.input(0), "l2", {lastAxis(n)}, 1e-6);
  require(n.input(0)->dtype() == DType::I8, "it has no form for i16");
  const Expr x = centered(n);
  const Normalized inverse = inverseRootOf(reduced(x * x, "sum", lastAxis(n)));
  const Expr steps = statedInput(n, 0).dtype == DType::U8
                         ? multiplied(x * 128, inverse.fraction, inverse.shift)
                         : multiplied(x, inverse.fraction, inverse.shift - 7);
  return narrowed(steps, {}, DType::I8);
}

Expr normalizeLocally(Node& n) {
  const int64_t radius = n.integer("radius", 0), size = 2 * radius + 1;
  require(radius >= 0 && radius < kMaxElements / 2, "its radius cannot be ", radius);
  return locallyNormalized(
      n.input(0), lastAxis(n),
      {size, n.real("alpha", 0) * static_cast<double>(size), n.real("beta", 0), n.real("bias", 0)});
}

}  // namespace

Builtins normalizationOperators() {
  return {
      {"L2_NORMALIZATION", 1, 1, normalizeLength},
      {"LOCAL_RESPONSE_NORMALIZATION", 1, 1, normalizeLocally},
      {"LOG_SOFTMAX", 1, 1, logSoftmax},
      {"SOFTMAX", 1, 1, softmax},
  };
}

}  // namespace ingot::tflite
