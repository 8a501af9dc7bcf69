// Functions of two elements that give a number.
#include <numbers>

#include "compiler/arithmetic/layers.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

Builtin binary(const char* name, const std::function<Expr(Expr, Expr)>& plain,
               const std::function<Expr(Node&)>& onQuantized = {}) {
  return {name, 2, 2, [=](Node& n) -> Items {
            if (!isQuantized(n)) return activated(n, plain(n.input(0), n.input(1)));
            require(onQuantized != nullptr, "it has no form for quantized integers");
            return onQuantized(n);
          }};
}

auto combining(const OpDef& def) {
  return [&def](Expr a, Expr b) { return a.apply(def, b); };
}

bool givesBytes(Node& n) {
  return n.input(0)->dtype() == DType::I8 && n.input(1)->dtype() == DType::I8 &&
         resultTypeOf(n) == DType::I8;
}

// With a single number as one operand, an op on bytes is a function of the other.
Expr tabledIfUnary(Node& n, Value* result) {
  Builder& b = n.b;
  const Expr y = n.expr(result);
  const Op* op = givesBytes(n) ? y->producer() : nullptr;
  for (int side = 0; op && side < 2; ++side) {
    const Value* known = op->operand(side);
    if (!known->constant() || known->elements() != 1 ||
        op->operand(1 - side)->shape() != y->shape())
      continue;
    const auto entry = [function = pairFunctionOf(*op), number = known->constant()->intAt(0),
                        side](int64_t x) {
      return side == 0 ? function(number, x) : function(x, number);
    };
    return y.with(lookup(b, op->operand(1 - side), tableOf(DType::I8, DType::I8, entry)));
  }
  return y;
}

std::pair<Expr, Expr> onCommonScale(Node& n, const CommonScale& common, int bits) {
  return {multiplied(shiftedLeft(centered(n, 0), bits), common.first),
          multiplied(shiftedLeft(centered(n, 1), bits), common.second)};
}

// How far right each i16 operand is shifted, where all scales are powers of two.
std::optional<std::pair<int64_t, int64_t>> plainShifts(Node& n) {
  const double powers[] = {std::log2(scaledOf(n, 0).scale), std::log2(scaledOf(n, 1).scale),
                           std::log2(destinationOf(n).scale)};
  const auto isWhole = [](double power) { return std::abs(power - std::round(power)) < 1e-3; };
  if (n.arithmetic() != Arithmetic::TfLite || !n.flag("pot_scale_int16", true) ||
      !llvm::all_of(powers, isWhole))
    return std::nullopt;
  const std::pair shifts(std::llround(powers[2] - powers[0]), std::llround(powers[2] - powers[1]));
  return std::min(shifts.first, shifts.second) == 0 ? std::optional(shifts) : std::nullopt;
}

Expr quantizedSum(Node& n, const OpDef& def) {
  if (const auto shifts = givesBytes(n) ? std::nullopt : plainShifts(n))
    return fromSteps(n, roundingShift(centered(n, 0), shifts->first)
                            .apply(def, roundingShift(centered(n, 1), shifts->second)));
  return tabledIfUnary(
      n, scaledSum(n.b, scaledOf(n, 0), scaledOf(n, 1), &def == &ops::Sub, destinationOf(n)));
}

Expr quantizedProduct(Node& n) {
  return tabledIfUnary(n, scaledProduct(n.b, scaledOf(n, 0), scaledOf(n, 1), destinationOf(n)));
}

// A divisor of zero counts as one step.
Expr quantizedQuotient(Node& n) {
  const Multiplier by =
      Multiplier::of(scaledOf(n, 0).scale / (scaledOf(n, 1).scale * destinationOf(n).scale));
  const Expr divisor = centered(n, 1), x = (divisor < 0).select(-centered(n, 0), centered(n, 0));
  const Normalized inverse = reciprocalOf(divisor.apply(ops::Abs).max(x.like(1)), 31);
  const Expr room = (x < 0).select(-x - 1, x).apply(ops::LeadingZeros) - 1;
  return fromSteps(
      n, multiplied(highMul(shiftedLeft(x, room), inverse.fraction),
                    x.like(static_cast<double>(by.value)), inverse.shift + room + by.shift));
}

Expr quantizedSquaredDifference(Node& n) {
  const int bits = n.input(0)->dtype() == DType::I8 ? 7 : 0;
  const CommonScale common = CommonScale::of(scaledOf(n, 0), scaledOf(n, 1), bits);
  const auto [a, b] = onCommonScale(n, common, bits);
  const Expr difference = a - b;
  return fromSteps(
      n, multiplied(difference * difference,
                    Multiplier::of(common.scale * common.scale / destinationOf(n).scale)));
}

Expr quantizedPrelu(Node& n) {
  const Expr x = centered(n, 0);
  const Destination to = destinationOf(n);
  return fromSteps(
      n, (x < 0).select(multiplied(x * centered(n, 1),
                                   multiplierOfProduct(scaledOf(n, 0), scaledOf(n, 1), to)),
                        multiplied(x, Multiplier::of(scaledOf(n, 0).scale / to.scale))));
}

// The integers themselves decide, whatever their scales.
Builtin extreme(const char* name, const OpDef& def) {
  return binary(name, combining(def),
                [&def](Node& n) { return n.input(0).apply(def, n.input(1)); });
}

Expr sumOfAll(Node& n) {
  const bool isScaled = isQuantized(n);
  const auto term = [&](size_t index) { return isScaled ? centered(n, index) : n.input(index); };
  Expr sum = term(0);
  for (size_t index = 1; index < n.inputCount(); ++index) sum = sum + term(index);
  return isScaled ? fromTotals(n, sum) : sum;
}

Expr floorDivide(Expr a, Expr b) {
  return isFloat(a->dtype()) ? (a / b).apply(ops::Floor) : (a - a.apply(ops::Mod, b)) / b;
}

Expr angleOf(Expr y, Expr x) {
  // The reciprocal tells the two zeros apart.
  const auto isNegative = [](Expr z) { return (z < 0) | (z.apply(ops::Reciprocal) < 0); };
  const Expr zero = x.like(0), isOrigin = x.equals(zero) & y.equals(zero);
  const Expr turn = isNegative(y).select(x.like(-std::numbers::pi), x.like(std::numbers::pi));
  return isOrigin.select(zero, (y / x).apply(ops::Atan)) + isNegative(x).select(turn, zero);
}

}  // namespace

Builtins arithmeticOperators() {
  return {
      binary("ADD", combining(ops::Add), [](Node& n) { return quantizedSum(n, ops::Add); }),
      {"ADD_N", 1, kAnyCount, sumOfAll},
      binary("ATAN2", angleOf),
      binary("BITWISE_XOR", combining(ops::Xor)),
      binary("DIV", combining(ops::Div), quantizedQuotient),
      binary("FLOOR_DIV", floorDivide),
      binary("FLOOR_MOD", combining(ops::Mod)),
      binary("LOGICAL_AND", combining(ops::And)),
      binary("LOGICAL_OR", combining(ops::Or)),
      extreme("MAXIMUM", ops::Max),
      extreme("MINIMUM", ops::Min),
      binary("MUL", combining(ops::Mul), quantizedProduct),
      binary("POW", combining(ops::Pow)),
      binary("PRELU", combining(ops::PRelu), quantizedPrelu),
      binary("RIGHT_SHIFT",
             [](Expr x, Expr count) {
               return shiftedRight(x, count.clip(0, bitsOf(x->dtype()) - 1));
             }),
      binary(
          "SQUARED_DIFFERENCE",
          [](Expr a, Expr b) {
            const Expr difference = a - b;
            return difference * difference;
          },
          quantizedSquaredDifference),
      binary("SUB", combining(ops::Sub), [](Node& n) { return quantizedSum(n, ops::Sub); }),
  };
}

}  // namespace ingot::tflite
