// Normal forms of float arithmetic, so that a rule matches a formula however it is bracketed.
#pragma once

#include <array>

#include "compiler/ir/graph.h"

namespace ingot {

// coefficient * factor^exponent * ...
struct Product {
  struct Factor {
    Value* value;
    double exponent;
    Shape shape;  // As it is multiplied in, which is another than its own behind a reshape.
  };
  double coefficient = 1;
  SmallVector<Factor, 4> factors;

  // Looks through multiplication, division, negation, roots and powers, but not into `whole`.
  static Product of(Value* value, const Value* whole = nullptr);
  // The factor, if there is just one and it has this exponent.
  Value* single(double exponent = 1) const;
  // Removes a factor that is `value`, in its own shape, to the first power.
  bool divideBy(const Value* value);
};

// A polynomial in x, of degree 3 at most, and in a second value g, of degree 1 at most.
struct Polynomial {
  static constexpr int kDegree = 3;
  using Coefficients = std::array<double, kDegree + 1>;
  Coefficients plain{}, gated{};  // plain(x) + g * gated(x)

  // Nothing unless `value` is such a polynomial, with scalar constants.
  static std::optional<Polynomial> of(const Value* value, const Value* x, const Value* g = nullptr);
  // Whether it is `factor` times `other`, to the precision of a model's constants.
  bool isMultipleOf(const Polynomial& other, double factor, DType dtype) const;
};

// The values that `root` is computed from by the ops that Polynomial looks through, nearest first.
// The list starts with `root`, holds no constants, and is cut off at a fixed length.
Values termsOf(Value* root);

}  // namespace ingot
