// Functions of elements that give a bool, or a place among bounds.
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

// Quantized numbers are compared in steps of 1 / 256.
Expr comparable(Node& n, size_t index) {
  if (!isQuantized(n, index)) return n.input(index);
  return quantized::multiplied(centered(n, index) * 256, Multiplier::of(scaledOf(n, index).scale));
}

Builtin comparison(const char* name, Expr (*compare)(Expr, Expr)) {
  return {name, 2, 2, [=](Node& n) {
            const Expr first = comparable(n, 0);
            return compare(first, comparable(n, 1));
          }};
}

Expr bucketize(Node& n) {
  const Expr x = withAxis(n.input(0).to(DType::F64), n.input(0)->rank());
  const std::vector<double> bounds = n.reals("boundaries");
  const Expr passed = x >= reals(n.b, {std::ssize(bounds)}, bounds, DType::F64);
  return reshaped(reduced(passed.to(DType::I32), "sum", {x->rank() - 1}), n.input(0)->shape());
}

}  // namespace

Builtins comparisonOperators() {
  return {
      {"BUCKETIZE", 1, 1, bucketize},
      comparison("EQUAL", [](Expr a, Expr b) { return a.equals(b); }),
      comparison("GREATER", [](Expr a, Expr b) { return a > b; }),
      comparison("GREATER_EQUAL", [](Expr a, Expr b) { return a >= b; }),
      comparison("LESS", [](Expr a, Expr b) { return a < b; }),
      comparison("LESS_EQUAL", [](Expr a, Expr b) { return a <= b; }),
      comparison("NOT_EQUAL", [](Expr a, Expr b) { return !a.equals(b); }),
  };
}

}  // namespace ingot::tflite
