// Rescale and multipliers, as quantized.h declares them.
#include <cmath>

#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

constexpr int64_t kMaxMultiplier = (int64_t{1} << 31) - 2;

}  // namespace

DType resultTypeIn(const Attrs& attrs) {
  const StringRef name = attrs.get(attr::to, "i8");
  require(name == "i8" || name == "i16", "it gives i8 or i16, not ", name);
  return name == "i8" ? DType::I8 : DType::I16;
}

Attrs withResultType(Attrs attrs, DType dtype) {
  if (dtype != DType::I8) attrs.set(attr::to, nameOf(dtype).str());
  return attrs;
}

Rescale Rescale::of(const Op& op) {
  const Attrs& attrs = op.attrs();
  const DType dtype = resultTypeIn(attrs);
  const Rescale r{attrs.get(attr::shift, 0),
                  attrs.get(attr::zero, 0),
                  attrs.get(attr::low, lowestOf(dtype)),
                  attrs.get(attr::high, highestOf(dtype)),
                  roundingIn(attrs),
                  dtype};
  require(r.shift >= 0 && r.shift <= 30, "the shift cannot be ", r.shift);
  require(holds(dtype, r.zero) && holds(dtype, r.low) && holds(dtype, r.high) && r.low <= r.high,
          "zero, low and high must be ", dtype, " values, with low not above high");
  return r;
}

std::vector<AttrSpec> Rescale::withSpecs(std::vector<AttrSpec> others) {
  for (const char* name : {"shift", "zero", "low", "high"}) {
    others.push_back({name, AttrKind::Int, true});
  }
  others.insert(others.end(), {{"rounding", AttrKind::Word, true},
                               {"shifts", AttrKind::Ints, true},
                               {"to", AttrKind::Word, true}});
  return others;
}

Attrs Rescale::with(Attrs others) const {
  if (shift != 0) others.set(attr::shift, shift);
  if (zero != 0) others.set(attr::zero, zero);
  if (low != lowestOf(dtype)) others.set(attr::low, low);
  if (high != highestOf(dtype)) others.set(attr::high, high);
  setRounding(others, rounding);
  return withResultType(std::move(others), dtype);
}

void Rescale::fit(double scale) {
  for (shift = 0; shift < 30 && std::ldexp(scale, 32 - shift) > kMaxMultiplier;) ++shift;
}

int64_t Rescale::multiplierOf(double scale) const {
  const double half = std::round(std::ldexp(scale, 31 - shift));
  return 2 * static_cast<int64_t>(std::clamp(half, 1.0, kMaxMultiplier / 2.0));
}

void Rescale::check(Multiplier by) const {
  if (rounding != Rounding::Plain) return by.check();
  require(by.value >= 0 && by.value <= kMaxMultiplier && by.value % 2 == 0,
          "a multiplier must be an even i32 and not negative, unlike ", by.value);
}

int64_t Rescale::apply(int64_t sum, Multiplier by) const {
  if (rounding != Rounding::Plain) return clamp(zero + by.times(sum, rounding));
  const int64_t product = wrapped(wrapped(sum) << shift) * by.value;
  return clamp(zero + ((product + (int64_t{1} << 31)) >> 32));
}

double Rescale::worthOf(Multiplier by) const {
  return std::ldexp(by.value,
                    static_cast<int>(rounding == Rounding::Plain ? shift - 32 : -31 - by.shift));
}

Multiplier multiplierIn(const Attrs& attrs) {
  const Ints shifts = attrs.has(attr::rounding) ? attrs.get(attr::shifts) : Ints{0};
  require(shifts.size() == 1, "needs one shift for its multiplier");
  return {attrs.get(attr::multiplier), shifts[0]};
}

Attrs withMultiplier(Attrs attrs, Multiplier by) {
  attrs.set(attr::multiplier, by.value);
  attrs.set(attr::shifts, Ints{by.shift});
  return attrs;
}

std::vector<Multiplier> multipliersIn(const Tensor& table) {
  const std::vector<int64_t> numbers = table.ints();
  const size_t words = table.type().rank();
  std::vector<Multiplier> all(numbers.size() / words);
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = {numbers[i * words], words == 2 ? numbers[i * words + 1] : 0};
  return all;
}

Multiplier multiplierOfPool(const Op& pool, int64_t count) {
  if (pool.has(attr::multiplier)) return multiplierIn(pool.attrs());
  const Rescale rescale = Rescale::of(pool);
  const double scale = pool.get(attr::scale) / static_cast<double>(std::max<int64_t>(count, 1));
  return rescale.rounding == Rounding::Plain ? Multiplier{rescale.multiplierOf(scale)}
                                             : Multiplier::above(scale);
}

}  // namespace ingot
