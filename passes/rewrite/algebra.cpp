#include "passes/rewrite/algebra.h"

#include <cmath>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "passes/rewrite/match.h"

namespace ingot {
namespace {

// These bound the work for one op, which keeps a pass linear.
constexpr int kProductDepth = 6;
constexpr int kPolynomialSteps = 48;
constexpr size_t kMaxTerms = 14;

class Factorizer {
 public:
  explicit Factorizer(const Value* whole) : whole_(whole) {}

  // The exponent is a whole number, so it distributes over a product.
  void add(Value* value, double exponent, int depth) {
    if (const auto scalar = scalarOf(value)) {
      product.coefficient *= std::pow(*scalar, exponent);
    } else if (depth == 0 || (whole_ && sameValue(value, whole_)) || !value->producer() ||
               !expand(*value->producer(), exponent, depth - 1)) {
      addFactor({value, exponent, value->shape()});
    }
  }

  Product product;

 private:
  bool expand(const Op& op, double exponent, int depth) {
    if (op.is(ops::Mul) || op.is(ops::Div)) {
      add(op.operand(0), exponent, depth);
      add(op.operand(1), op.is(ops::Mul) ? exponent : -exponent, depth);
    } else if (op.is(ops::Neg)) {
      product.coefficient *= std::pow(-1.0, exponent);
      add(op.operand(0), exponent, depth);
    } else if (op.is(ops::Reciprocal)) {
      add(op.operand(0), -exponent, depth);
    } else if (op.is(ops::Sqrt)) {
      addFactor({op.operand(0), exponent / 2, op.operand(0)->shape()});
    } else {
      return op.is(ops::Reshape) && expandReshape(op, exponent, depth);
    }
    return true;
  }

  // Several factors may broadcast against each other in the old shape; one alone cannot.
  bool expandReshape(const Op& op, double exponent, int depth) {
    Factorizer inner(whole_);
    inner.add(op.operand(0), exponent, depth);
    if (inner.product.factors.size() != 1) return false;
    const Product::Factor& factor = inner.product.factors.front();
    if (factor.value->elements() != op.result()->elements()) return false;
    product.coefficient *= inner.product.coefficient;
    addFactor({factor.value, factor.exponent, op.result()->shape()});
    return true;
  }

  void addFactor(Product::Factor added) {
    for (Product::Factor& factor : product.factors) {
      // x / x is not 1 everywhere, nor sqrt(x) * sqrt(x) x.
      const bool merges = factor.exponent >= 1 && added.exponent >= 1;
      if (!merges || factor.shape != added.shape || !sameValue(factor.value, added.value)) continue;
      factor.exponent += added.exponent;
      return;
    }
    product.factors.push_back(std::move(added));
  }

  const Value* whole_;
};

bool isPolynomialOp(const Op* op) {
  if (!op) return false;
  if (op->is(ops::Div)) return scalarOf(op->operand(1)).value_or(0) != 0;
  if (op->is(ops::BiasAdd)) return scalarOf(op->operand(1)).has_value();
  return op->is(ops::Add) || op->is(ops::Sub) || op->is(ops::Mul) || op->is(ops::Neg);
}

Polynomial combined(Polynomial a, const Polynomial& b, double weight) {
  for (int i = 0; i <= Polynomial::kDegree; ++i) {
    a.plain[i] += weight * b.plain[i];
    a.gated[i] += weight * b.gated[i];
  }
  return a;
}

std::optional<Polynomial> multiplied(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (int i = 0; i <= Polynomial::kDegree; ++i) {
    for (int j = 0; j <= Polynomial::kDegree; ++j) {
      const double plain = a.plain[i] * b.plain[j];
      const double gated = a.plain[i] * b.gated[j] + a.gated[i] * b.plain[j];
      if (a.gated[i] * b.gated[j] != 0) return std::nullopt;
      if (plain == 0 && gated == 0) continue;
      if (i + j > Polynomial::kDegree) return std::nullopt;
      result.plain[i + j] += plain;
      result.gated[i + j] += gated;
    }
  }
  return result;
}

std::optional<Polynomial> expand(const Value* value, const Value* x, const Value* g, int& steps) {
  if (value == g) return Polynomial{{}, {1}};
  if (sameValue(value, x)) return Polynomial{{0, 1}, {}};
  if (const auto scalar = scalarOf(value)) return Polynomial{{*scalar}, {}};
  const Op* op = value->producer();
  if (--steps < 0 || !isPolynomialOp(op)) return std::nullopt;
  const auto a = expand(op->operand(0), x, g, steps);
  if (!a) return std::nullopt;
  if (op->is(ops::Neg)) return combined({}, *a, -1);
  const auto b = expand(op->operand(1), x, g, steps);
  if (!b) return std::nullopt;
  if (op->is(ops::Mul)) return multiplied(*a, *b);
  if (op->is(ops::Div)) return combined({}, *a, 1 / b->plain[0]);
  return combined(*a, *b, op->is(ops::Sub) ? -1 : 1);
}

}  // namespace

Product Product::of(Value* value, const Value* whole) {
  Factorizer factorizer(whole);
  factorizer.add(value, 1, kProductDepth);
  return factorizer.product;
}

Value* Product::single(double exponent) const {
  return factors.size() == 1 && factors[0].exponent == exponent ? factors[0].value : nullptr;
}

bool Product::divideBy(const Value* value) {
  const auto* found = llvm::find_if(factors, [&](const Factor& factor) {
    return factor.exponent == 1 && factor.shape == value->shape() && sameValue(factor.value, value);
  });
  if (found == factors.end()) return false;
  factors.erase(found);
  return true;
}

std::optional<Polynomial> Polynomial::of(const Value* value, const Value* x, const Value* g) {
  int steps = kPolynomialSteps;
  return expand(value, x, g, steps);
}

bool Polynomial::isMultipleOf(const Polynomial& other, double factor, DType dtype) const {
  for (int i = 0; i <= kDegree; ++i) {
    if (!approximates(plain[i], factor * other.plain[i], dtype)) return false;
    if (!approximates(gated[i], factor * other.gated[i], dtype)) return false;
  }
  return true;
}

Values termsOf(Value* root) {
  Values terms{root};
  for (size_t i = 0; i < terms.size() && terms.size() < kMaxTerms; ++i) {
    if (!isPolynomialOp(terms[i]->producer())) continue;
    for (Value* operand : terms[i]->producer()->operands()) {
      if (!operand->constant() && !llvm::is_contained(terms, operand)) terms.push_back(operand);
    }
  }
  return terms;
}

}  // namespace ingot
