// What an open Extent stands for, in a form in which equal ones mostly look alike.
#pragma once

#include <map>
#include <vector>

#include "compiler/ir/extent.h"

namespace ingot {

struct Interval {
  int64_t least, most;
};

// A factor that cannot be multiplied out. Equal ones have one address.
struct Atom {
  enum class Kind : uint8_t { Symbol, Floor, Min, Max };
  Kind kind;
  const Symbol* symbol = nullptr;
  Extent first = 0, second = 0;
  std::string key = "";  // Orders the atoms, whichever was made first.

  static const Atom* of(Atom atom);
  int64_t valueAt(Extent::Values values) const;
};

// A sum of products of atoms.
class SizePolynomial {
 public:
  using Factors = std::vector<const Atom*>;  // In order; none for the constant term.
  // Longer products first, which makes the first term fit to divide by.
  struct Order {
    bool operator()(const Factors& a, const Factors& b) const;
  };
  using Terms = std::map<Factors, int64_t, Order>;

  SizePolynomial() = default;
  explicit SizePolynomial(Extent extent);
  explicit SizePolynomial(const Atom* atom) { add({atom}, 1); }

  const Terms& terms() const { return terms_; }
  void add(const Factors& factors, int64_t coefficient);
  // Adds `other` times one term.
  void add(const SizePolynomial& other, const Factors& factors, int64_t coefficient);
  Extent extent() const;

  int64_t valueAt(Extent::Values values) const;
  Symbols symbols() const;
  // Of an open extent.
  static const SizePolynomial& of(Extent extent) { return entryOf(extent).first; }
  static Interval boundsOf(Extent extent) { return entryOf(extent).second; }

 private:
  static const std::pair<SizePolynomial, Interval>& entryOf(Extent extent);

  Terms terms_;
};

Interval findBounds(const SizePolynomial& polynomial);
int64_t floorDivided(int64_t a, int64_t b);

// Arithmetic on sizes, which throws where it would overflow.
int64_t exactSum(int64_t a, int64_t b);
int64_t exactDifference(int64_t a, int64_t b);
int64_t exactProduct(int64_t a, int64_t b);

}  // namespace ingot
