// Elementwise arithmetic, comparisons and logic.
#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

// Before opset 7, the second operand broadcasts only on request, from a given axis on.
Expr secondOperand(Node& n) {
  const Expr y = n.input(1);
  if (n.opset >= 7) return repeatable(n, 1);
  const int64_t rank = n.input(0)->rank();
  n.ignore("broadcast");
  if (!n.hasAttr("axis")) return y;
  const int64_t trailing = rank - n.axis(rank) - y->rank();
  require(trailing >= 0, y->type(), " does not fit ", n.input(0)->type(), " from that axis on");
  return reshaped(y, joinShapes({y->shape(), Shape(trailing, 1)}));
}

Operator unary(const char* name, const OpDef& def) {
  return {name, 1, 1, "", [&def](Node& n) { return n.input(0).apply(def); }};
}

Operator binary(const char* name, const OpDef& def) {
  return {name, 2, 2, "axis broadcast",
          [&def](Node& n) { return repeatable(n, 0).apply(def, secondOperand(n)); }};
}

Operator swapped(const char* name, const OpDef& def) {
  return {name, 2, 2, "axis broadcast",
          [&def](Node& n) { return secondOperand(n).apply(def, repeatable(n, 0)); }};
}

Expr combineAll(Node& n, const OpDef& def) {
  Expr result = repeatable(n, 0);
  for (size_t i = 1; i < n.inputCount(); ++i) result = result.apply(def, repeatable(n, i));
  return result;
}

Operator variadic(const char* name, const OpDef& def) {
  return {name, 1, kAnyCount, "", [&def](Node& n) { return combineAll(n, def); }};
}

// Rounding leaves integers as they are.
Operator rounding(const char* name, const OpDef& def) {
  return {name, 1, 1, "", [&def](Node& n) {
            return isInt(n.input(0)->dtype()) ? n.input(0) : n.input(0).apply(def);
          }};
}

Expr mean(Node& n) { return combineAll(n, ops::Add) / static_cast<int64_t>(n.inputCount()); }

Expr mod(Node& n) { return n.input(0).apply(n.flag("fmod") ? ops::Rem : ops::Mod, n.input(1)); }

Expr power(Node& n) {
  const Expr base = n.input(0), exponent = secondOperand(n);
  const DType dtype = base->dtype();
  const std::optional<double> fixed = exponent->splat();
  const bool whole = isInt(exponent->dtype()) || (fixed && *fixed == std::trunc(*fixed));
  if (isInt(dtype) && !whole) {
    return base.to(DType::F64).apply(ops::Pow, exponent.to(DType::F64)).to(dtype);
  }
  return base.apply(ops::Pow, exponent.to(dtype));
}

Expr bitShift(Node& n) {
  return n.input(0).apply(n.word("direction") == "LEFT" ? ops::ShiftLeft : ops::ShiftRight,
                          n.input(1));
}

Expr isInf(Node& n) {
  const Expr x = n.input(0).to(workingType(n.input(0)->dtype()));
  const bool positive = n.flag("detect_positive", true), negative = n.flag("detect_negative", true);
  if (positive && negative) return x.apply(ops::Abs).equals(x.like(INFINITY));
  if (!positive && !negative) return filled(n.b, {DType::Bool, x->shape()}, 0);
  return x.equals(x.like(positive ? INFINITY : -INFINITY));
}

Expr where(Node& n) { return n.input(0).select(n.input(1), n.input(2)); }

}  // namespace

Operators arithmeticOperators() {
  return {
      unary("Abs", ops::Abs),
      unary("Acos", ops::Acos),
      unary("Acosh", ops::Acosh),
      unary("Asin", ops::Asin),
      unary("Asinh", ops::Asinh),
      unary("Atan", ops::Atan),
      unary("Atanh", ops::Atanh),
      unary("BitwiseNot", ops::Not),
      unary("Cos", ops::Cos),
      unary("Cosh", ops::Cosh),
      unary("Erf", ops::Erf),
      unary("Erfc", ops::Erfc),  // Not in the standard, but tf2onnx writes it.
      unary("Exp", ops::Exp),
      unary("IsNaN", ops::IsNan),
      unary("Log", ops::Log),
      unary("Neg", ops::Neg),
      unary("Not", ops::Not),
      unary("Reciprocal", ops::Reciprocal),
      unary("Sign", ops::Sign),
      unary("Sin", ops::Sin),
      unary("Sinh", ops::Sinh),
      unary("Sqrt", ops::Sqrt),
      unary("Tan", ops::Tan),
      rounding("Ceil", ops::Ceil),
      rounding("Floor", ops::Floor),
      rounding("Round", ops::Round),
      binary("Add", ops::Add),
      binary("And", ops::And),
      binary("BitwiseAnd", ops::And),
      binary("BitwiseOr", ops::Or),
      binary("BitwiseXor", ops::Xor),
      binary("Div", ops::Div),
      binary("Equal", ops::Equal),
      binary("Less", ops::Less),
      binary("LessOrEqual", ops::LessEqual),
      binary("Mul", ops::Mul),
      binary("Or", ops::Or),
      binary("Sub", ops::Sub),
      binary("Xor", ops::Xor),
      swapped("Greater", ops::Less),
      swapped("GreaterOrEqual", ops::LessEqual),
      variadic("Max", ops::Max),
      variadic("Min", ops::Min),
      variadic("Sum", ops::Add),
      {"BitShift", 2, 2, "direction=LEFT|RIGHT", bitShift},
      {"IsInf", 1, 1, "detect_negative detect_positive", isInf},
      {"Mean", 1, kAnyCount, "", mean},
      {"Mod", 2, 2, "fmod", mod},
      {"Pow", 2, 2, "axis broadcast", power},
      {"Where", 3, 3, "", where},
  };
}

}  // namespace ingot::frontend
