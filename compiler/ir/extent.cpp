#include "compiler/ir/extent.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <set>

#include "compiler/ir/size_polynomial.h"

namespace ingot {
namespace {

Extent atomOf(Atom::Kind kind, Extent first, Extent second) {
  return SizePolynomial(Atom::of({kind, nullptr, first, second})).extent();
}

Extent combined(Extent a, Extent b, int64_t timesB) {
  SizePolynomial sum(a);
  sum.add(SizePolynomial(b), {}, timesB);
  return sum.extent();
}

// Whole multiples of the divisor leave the quotient, and a floor inside a floor joins it.
Extent floorByNumber(Extent a, int64_t divisor) {
  SizePolynomial whole, rest;
  int64_t common = divisor;
  for (const auto& [factors, coefficient] : SizePolynomial::of(a).terms()) {
    const int64_t times =
        factors.empty() || coefficient % divisor == 0 ? floorDivided(coefficient, divisor) : 0;
    whole.add(factors, times);
    rest.add(factors, coefficient - times * divisor);
    if (!factors.empty()) common = std::gcd(common, coefficient);
  }
  SizePolynomial reduced;
  for (const auto& [factors, coefficient] : rest.terms())
    reduced.add(factors, coefficient / common);
  divisor /= common;
  const Extent dividend = reduced.extent();
  if (dividend.isFixed()) return whole.extent() + floorDivided(dividend, divisor);
  const auto& [factors, coefficient] = *reduced.terms().begin();
  const Atom& inner = *factors.front();
  if (factors.size() == 1 && coefficient == 1 && inner.kind == Atom::Kind::Floor &&
      inner.second.isFixed() && inner.second > 0) {
    const Extent others = dividend - SizePolynomial(&inner).extent();
    if (others.isFixed())
      return whole.extent() + floorOf(inner.first + others * inner.second, inner.second * divisor);
  }
  return whole.extent() + atomOf(Atom::Kind::Floor, dividend, divisor);
}

Extent extremeOf(Atom::Kind kind, Extent a, Extent b) {
  const bool wantsLess = kind == Atom::Kind::Min;
  if (isBelow(b, a) == false) return wantsLess ? a : b;
  if (isBelow(a, b) == false) return wantsLess ? b : a;
  if (a.isFixed() || (!b.isFixed() && b.text() < a.text())) std::swap(a, b);
  return atomOf(kind, a, b);
}

}  // namespace

Extent::Extent(const Symbol& symbol) {
  static std::set<Symbol> all;
  *this = SizePolynomial(Atom::of({Atom::Kind::Symbol, &*all.insert(symbol).first})).extent();
}

void Extent::refuse() const {
  throw OpenSizeError(str("it needs a fixed size where there is ", text()),
                      dependsOnData()
                          ? "end the model before this node with --outputs, and use that output's "
                            "count in the application"
                          : "give --dim one number for " +
                                join(llvm::map_range(symbols(), std::mem_fn(&Symbol::name))));
}

int64_t Extent::least() const { return isFixed() ? bits_ : SizePolynomial::boundsOf(*this).least; }
int64_t Extent::most() const { return isFixed() ? bits_ : SizePolynomial::boundsOf(*this).most; }

const Symbol* Extent::asSymbol() const {
  if (isFixed()) return nullptr;
  const SizePolynomial::Terms& terms = SizePolynomial::of(*this).terms();
  const auto& [factors, coefficient] = *terms.begin();
  return terms.size() == 1 && factors.size() == 1 && coefficient == 1 ? factors[0]->symbol
                                                                      : nullptr;
}

Symbols Extent::symbols() const {
  return isFixed() ? Symbols() : SizePolynomial::of(*this).symbols();
}

bool Extent::dependsOnData() const {
  return llvm::any_of(symbols(), [](const Symbol* s) { return s->kind == Symbol::Kind::Count; });
}

int64_t Extent::valueAt(Values values) const {
  return isFixed() ? bits_ : SizePolynomial::of(*this).valueAt(values);
}

Extent sumOf(Extent a, Extent b) {
  return a.isFixed() && b.isFixed() ? Extent(exactSum(a, b)) : combined(a, b, 1);
}

Extent differenceOf(Extent a, Extent b) {
  return a.isFixed() && b.isFixed() ? Extent(exactDifference(a, b)) : combined(a, b, -1);
}

Extent productOf(Extent a, Extent b) {
  if (a.isFixed() && b.isFixed()) return exactProduct(a, b);
  const SizePolynomial left(a), right(b);
  SizePolynomial result;
  for (const auto& [factors, coefficient] : right.terms()) result.add(left, factors, coefficient);
  return result.extent();
}

std::optional<Extent> exactQuotientOf(Extent a, Extent b) {
  if (b == 0) return std::nullopt;
  SizePolynomial rest(a), quotient;
  const SizePolynomial divisor(b);
  const auto& [leading, times] = *divisor.terms().begin();
  while (!rest.terms().empty()) {
    SizePolynomial::Factors factors = rest.terms().begin()->first;
    const int64_t coefficient = rest.terms().begin()->second,
                  share = floorDivided(coefficient, times);
    if (productOf(share, times) != coefficient) return std::nullopt;
    for (const Atom* atom : leading) {
      const auto found = llvm::find(factors, atom);
      if (found == factors.end()) return std::nullopt;
      factors.erase(found);
    }
    quotient.add(factors, share);
    rest.add(divisor, factors, -share);
  }
  return quotient.extent();
}

Extent floorOf(Extent a, Extent b) {
  if (b.isFixed() && (a.isFixed() || b == 0)) return b == 0 ? 0 : floorDivided(a, b);
  if (b.isFixed()) return b > 0 ? floorByNumber(a, b) : floorByNumber(-a, -b);
  const std::optional<Extent> exact = exactQuotientOf(a, b);
  return exact ? *exact : atomOf(Atom::Kind::Floor, a, b);
}

Extent ceilingOf(Extent a, Extent b) {
  if (const std::optional<Extent> exact = exactQuotientOf(a, b)) return *exact;
  return b.least() > 0 ? floorOf(a + b - 1, b) : -floorOf(-a, b);
}

Extent quotientOf(Extent a, Extent b) {
  if (const auto exact = a.isFixed() && b.isFixed() ? std::nullopt : exactQuotientOf(a, b))
    return *exact;
  return (a < 0) == (b < 0) ? floorOf(a, b) : -floorOf(-a, b);
}

Extent smaller(Extent a, Extent b) { return extremeOf(Atom::Kind::Min, a, b); }
Extent larger(Extent a, Extent b) { return extremeOf(Atom::Kind::Max, a, b); }

std::optional<bool> isBelow(Extent a, Extent b) {
  if (a.most() < b.least()) return true;
  if (a.least() >= b.most()) return false;
  const Extent excess = a - b;
  if (excess.most() < 0) return true;
  return excess.least() >= 0 ? std::optional(false) : std::nullopt;
}

bool mustTellBelow(Extent a, Extent b) {
  if (const std::optional<bool> known = isBelow(a, b)) return *known;
  return static_cast<int64_t>(a) < static_cast<int64_t>(b);
}

}  // namespace ingot
