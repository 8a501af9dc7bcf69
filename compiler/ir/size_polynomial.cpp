#include "compiler/ir/size_polynomial.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>

namespace ingot {
namespace {

// They bound the time that a file can make its sizes take.
constexpr size_t kMostTerms = 256, kLongestKey = 1 << 14;

bool comesFirst(const Atom* a, const Atom* b) { return a != b && a->key < b->key; }

std::deque<std::pair<SizePolynomial, Interval>>& entries() {
  static std::deque<std::pair<SizePolynomial, Interval>> all;
  return all;
}

std::string keyOf(Extent extent) {
  std::string key = extent.text();
  for (const Symbol* s : extent.symbols())
    key += str(" ", s->least, " ", s->most, " ", static_cast<int>(s->kind));
  return key;
}

}  // namespace

int64_t exactSum(int64_t a, int64_t b) {
  require(!llvm::AddOverflow(a, b, a), "a size overflows");
  return a;
}

int64_t exactDifference(int64_t a, int64_t b) {
  require(!llvm::SubOverflow(a, b, a), "a size overflows");
  return a;
}

int64_t exactProduct(int64_t a, int64_t b) {
  require(!llvm::MulOverflow(a, b, a), "a size overflows");
  return a;
}

int64_t floorDivided(int64_t a, int64_t b) {
  if (b == 0) return 0;
  require(a != INT64_MIN || b != -1, "a size overflows");
  return llvm::divideFloorSigned(a, b);
}

const Atom* Atom::of(Atom atom) {
  static std::map<std::string, Atom> all;
  const Symbol* s = atom.symbol;
  atom.key = s ? str(s->name, " ", s->least, " ", s->most, " ", static_cast<int>(s->kind))
               : str("~", static_cast<int>(atom.kind), keyOf(atom.first), ",", keyOf(atom.second));
  require(atom.key.size() <= kLongestKey, "the expression for a size is too long");
  return &all.try_emplace(atom.key, atom).first->second;
}

int64_t Atom::valueAt(Extent::Values values) const {
  if (symbol) return values(*symbol);
  const int64_t a = first.valueAt(values), b = second.valueAt(values);
  return kind == Kind::Floor ? floorDivided(a, b)
         : kind == Kind::Min ? std::min(a, b)
                             : std::max(a, b);
}

bool SizePolynomial::Order::operator()(const Factors& a, const Factors& b) const {
  if (a.size() != b.size()) return a.size() > b.size();
  return std::ranges::lexicographical_compare(a, b, comesFirst);
}

SizePolynomial::SizePolynomial(Extent extent) {
  if (extent.isFixed()) {
    add({}, extent);
  } else {
    *this = of(extent);
  }
}

void SizePolynomial::add(const Factors& factors, int64_t coefficient) {
  int64_t& sum = terms_[factors];
  sum = exactSum(sum, coefficient);
  require(sum != INT64_MIN, "a size overflows");  // Each coefficient can thus be negated.
  if (sum == 0) terms_.erase(factors);
  require(terms_.size() <= kMostTerms, "the expression for a size is too long");
}

void SizePolynomial::add(const SizePolynomial& other, const Factors& factors, int64_t coefficient) {
  for (const auto& [own, times] : other.terms_) {
    Factors merged;
    std::ranges::merge(own, factors, std::back_inserter(merged), comesFirst);
    add(merged, exactProduct(times, coefficient));
  }
}

Extent SizePolynomial::extent() const {
  if (terms_.empty()) return 0;
  if (terms_.begin()->first.empty()) return terms_.begin()->second;
  static std::map<std::vector<std::pair<Factors, int64_t>>, Extent> known;
  const std::vector<std::pair<Factors, int64_t>> key(terms_.begin(), terms_.end());
  if (const auto found = known.find(key); found != known.end()) return found->second;
  const Interval bounds = findBounds(*this);
  Extent made = bounds.least;
  if (bounds.least != bounds.most) {
    made.bits_ = Extent::kFirstOpen + std::ssize(entries());
    entries().emplace_back(*this, bounds);
  }
  return known[key] = made;
}

const std::pair<SizePolynomial, Interval>& SizePolynomial::entryOf(Extent extent) {
  return entries()[extent.bits_ - Extent::kFirstOpen];
}

int64_t SizePolynomial::valueAt(Extent::Values values) const {
  int64_t sum = 0;
  for (const auto& [factors, coefficient] : terms_) {
    int64_t term = coefficient;
    for (const Atom* atom : factors) term = exactProduct(term, atom->valueAt(values));
    sum = exactSum(sum, term);
  }
  return sum;
}

Symbols SizePolynomial::symbols() const {
  Symbols all;
  const auto note = [&](const Symbol* symbol) {
    if (symbol && !llvm::is_contained(all, symbol)) all.push_back(symbol);
  };
  for (const auto& [factors, coefficient] : terms_) {
    for (const Atom* atom : factors) {
      note(atom->symbol);
      llvm::for_each(atom->first.symbols(), note);
      llvm::for_each(atom->second.symbols(), note);
    }
  }
  return all;
}

}  // namespace ingot
