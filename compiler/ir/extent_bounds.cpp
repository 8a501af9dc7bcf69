// The least and the greatest value of an expression for a size.
#include <llvm/ADT/STLExtras.h>

#include "compiler/ir/size_polynomial.h"

namespace ingot {
namespace {

// Up to so many choices of sizes are all tried.
constexpr double kMostTrials = 20'000;
constexpr int kMostSplits = 6;

template <class Combine>
Interval overCorners(Interval a, Interval b, Combine combine) {
  const auto [least, most] = std::minmax({combine(a.least, b.least), combine(a.least, b.most),
                                          combine(a.most, b.least), combine(a.most, b.most)});
  return {least, most};
}

Interval boundsOf(const Atom& atom) {
  if (atom.symbol) return {atom.symbol->least, atom.symbol->most};
  const Interval a{atom.first.least(), atom.first.most()},
      b{atom.second.least(), atom.second.most()};
  if (atom.kind == Atom::Kind::Min) return {std::min(a.least, b.least), std::min(a.most, b.most)};
  if (atom.kind == Atom::Kind::Max) return {std::max(a.least, b.least), std::max(a.most, b.most)};
  if (b.least > 0 || b.most < 0) return overCorners(a, b, floorDivided);
  const int64_t greatest = std::max(exactDifference(0, a.least), a.most);
  return {a.least >= 0 && b.least >= 0 ? 0 : -greatest, greatest};
}

// As if no two atoms had a symbol in common.
Interval boundsByTerms(const SizePolynomial& polynomial) {
  Interval sum{0, 0};
  for (const auto& [factors, coefficient] : polynomial.terms()) {
    Interval term{coefficient, coefficient};
    for (const Atom* atom : factors) {
      term = overCorners(term, boundsOf(*atom), exactProduct);
    }
    sum = {exactSum(sum.least, term.least), exactSum(sum.most, term.most)};
  }
  return sum;
}

// A sum with a minimum or a maximum in it is the minimum or the maximum of two sums.
Interval boundsBySplitting(const SizePolynomial& polynomial, int splits) {
  const Interval plain = boundsByTerms(polynomial);
  for (const auto& [factors, coefficient] : polynomial.terms()) {
    if (splits == 0 || factors.size() != 1) continue;
    const Atom& atom = *factors[0];
    if (atom.kind != Atom::Kind::Min && atom.kind != Atom::Kind::Max) continue;
    const auto with = [&, times = coefficient](Extent side) {
      SizePolynomial replaced = polynomial;
      replaced.add({&atom}, -times);
      replaced.add(SizePolynomial(side), {}, times);
      return boundsBySplitting(replaced, splits - 1);
    };
    const Interval a = with(atom.first), b = with(atom.second);
    const Interval split = (atom.kind == Atom::Kind::Min) == (coefficient > 0)
                               ? Interval{std::min(a.least, b.least), std::min(a.most, b.most)}
                               : Interval{std::max(a.least, b.least), std::max(a.most, b.most)};
    return {std::max(plain.least, split.least), std::min(plain.most, split.most)};
  }
  return plain;
}

Interval boundsByTrial(const SizePolynomial& polynomial, const Symbols& symbols) {
  auto sizes = llvm::to_vector(llvm::map_range(symbols, [](const Symbol* s) { return s->least; }));
  const auto sizeOf = [&](const Symbol& s) {
    return sizes[llvm::find(symbols, &s) - symbols.begin()];
  };
  Interval seen{INT64_MAX, INT64_MIN};
  for (size_t carried = 0; carried < sizes.size();) {
    const int64_t value = polynomial.valueAt(sizeOf);
    seen = {std::min(seen.least, value), std::max(seen.most, value)};
    for (carried = 0; carried < sizes.size() && ++sizes[carried] > symbols[carried]->most;
         ++carried)
      sizes[carried] = symbols[carried]->least;
  }
  return seen;
}

}  // namespace

Interval findBounds(const SizePolynomial& polynomial) {
  const Interval bounds = boundsBySplitting(polynomial, kMostSplits);
  const auto [low, high] =
      std::minmax({polynomial.valueAt([](const Symbol& s) { return s.least; }),
                   polynomial.valueAt([](const Symbol& s) { return s.most; })});
  if (low == bounds.least && high == bounds.most) return bounds;
  const Symbols symbols = polynomial.symbols();
  double trials = 1;
  for (const Symbol* symbol : symbols)
    trials *= static_cast<double>(symbol->most - symbol->least + 1);
  return trials <= kMostTrials ? boundsByTrial(polynomial, symbols) : bounds;
}

}  // namespace ingot
