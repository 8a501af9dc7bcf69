// Elementwise arithmetic written as formulas: `x * (x + 3).clip(0, 6) / 6`.
#pragma once

#include "compiler/ops/elementwise.h"
#include "compiler/ops/sizes.h"

namespace ingot {

// A value, with the builder that adds ops on it. Operands broadcast as in NumPy, and a number takes
// the element type of the value beside it.
class Expr {
 public:
  Expr(Builder& b, Value* value) : b_(&b), value_(value) {}
  operator Value*() const { return value_; }
  Value* operator->() const { return value_; }
  Builder& builder() const { return *b_; }

  // A rank-0 constant of this element type.
  Expr like(double number) const { return with(b_->scalar(value_->dtype(), number)); }
  Expr like(std::same_as<Extent> auto size) const {
    return size.isFixed() ? like(static_cast<double>(size.most()))
                          : with(sizeValue(*b_, size)).to(value_->dtype());
  }
  Expr with(Value* other) const { return {*b_, other}; }

  Expr apply(const OpDef& def) const { return with(b_->create(def, {value_})); }
  Expr apply(const OpDef& def, Value* other) const {
    return with(elementwise(*b_, def, {value_, other}));
  }
  Expr to(DType dtype) const { return with(cast(*b_, value_, dtype)); }
  Expr clip(double low, double high) const {
    return with(elementwise(*b_, ops::Clip, value_, {low, high}));
  }
  Expr min(Value* other) const { return apply(ops::Min, other); }
  Expr max(Value* other) const { return apply(ops::Max, other); }
  Expr equals(Value* other) const { return apply(ops::Equal, other); }
  // With this as the condition.
  Expr select(Value* then, Value* otherwise) const {
    return with(elementwise(*b_, ops::Select, {value_, then, otherwise}));
  }

  Expr operator-() const { return apply(ops::Neg); }
  Expr operator!() const { return apply(ops::Not); }

 private:
  Builder* b_;
  Value* value_;
};

// The right side of an operator: a value, a number or a size.
class Operand {
 public:
  Operand(Value* value) : value_(value) {}
  Operand(const Expr& expr) : value_(expr) {}
  Operand(double number) : number_(number) {}
  Operand(int number) : number_(number) {}
  Operand(int64_t number) : number_(static_cast<double>(number)) {}
  Operand(Extent size) : number_(static_cast<double>(size.most())), size_(size) {}

  Expr beside(const Expr& left) const {
    return value_ ? left.with(value_) : size_.isFixed() ? left.like(number_) : left.like(size_);
  }
  bool is(double number) const { return !value_ && size_.isFixed() && number_ == number; }

 private:
  Value* value_ = nullptr;
  double number_ = 0;
  Extent size_ = 0;
};

// Adding the number 0, or multiplying by 1, makes no op. The right side is a template so that these
// are preferred to arithmetic on the pointer that an Expr converts to.
template <class Right>
Expr operator+(const Expr& a, const Right& b) {
  return Operand(b).is(0) ? a : a.apply(ops::Add, Operand(b).beside(a));
}
template <class Right>
Expr operator-(const Expr& a, const Right& b) {
  return Operand(b).is(0) ? a : a.apply(ops::Sub, Operand(b).beside(a));
}
template <class Right>
Expr operator*(const Expr& a, const Right& b) {
  return Operand(b).is(1) ? a : a.apply(ops::Mul, Operand(b).beside(a));
}
template <class Right>
Expr operator/(const Expr& a, const Right& b) {
  return Operand(b).is(1) ? a : a.apply(ops::Div, Operand(b).beside(a));
}
template <class Right>
Expr operator<(const Expr& a, const Right& b) {
  return a.apply(ops::Less, Operand(b).beside(a));
}
template <class Right>
Expr operator<=(const Expr& a, const Right& b) {
  return a.apply(ops::LessEqual, Operand(b).beside(a));
}
template <class Right>
Expr operator>(const Expr& a, const Right& b) {
  return Operand(b).beside(a) < a;
}
template <class Right>
Expr operator>=(const Expr& a, const Right& b) {
  return Operand(b).beside(a) <= a;
}
inline Expr operator&(const Expr& a, const Expr& b) { return a.apply(ops::And, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return a.apply(ops::Or, b); }

}  // namespace ingot
