#include "compiler/arithmetic/layers.h"

#include <cmath>
#include <map>

#include "compiler/arithmetic/formulas.h"
#include "compiler/ir/work.h"
#include "compiler/ops/movement.h"

namespace ingot::quantized {
namespace {

// Both functions rise, so they are equal if they take each step at the same sum.
bool roundsAlike(Multiplier by, double scale, const Rescale& to) {
  const auto exact = [&](int64_t sum) { return std::llround(static_cast<double>(sum) * scale); };
  for (int64_t step = to.low + 1 - to.zero; step <= to.high - to.zero; ++step) {
    const double edge = (static_cast<double>(step) - 0.5) / scale;
    const int64_t near = std::llround(std::clamp<double>(edge, INT32_MIN + 1, INT32_MAX - 1));
    for (const int64_t sum : {near - 1, near, near + 1}) {
      if ((by.times(sum, Rounding::Once) >= step) != (exact(sum) >= step)) return false;
    }
  }
  return true;
}

// One that gives what rounding the product in doubles does, for every sum.
std::optional<Multiplier> exactMultiplier(double scale, const Rescale& to) {
  Multiplier by = Multiplier::of(scale);
  const int64_t nearest = by.value;
  spendWork(static_cast<double>(to.high - to.low));
  for (const int64_t change : {0, 1, -1}) {
    by.value = std::clamp<int64_t>(nearest + change, 0, INT32_MAX);
    if (roundsAlike(by, scale, to)) return by;
  }
  return std::nullopt;
}

Rescale rounded(Rescale rescale, Rounding rounding) {
  rescale.rounding = rounding;
  return rescale;
}

Value* pair(Builder& b, const OpDef& def, const Scaled& first, const Scaled& second, Attrs attrs,
            const Destination& to) {
  attrs.set(attr::inputZeros, Ints{first.zero, second.zero});
  const Values both{first.integers, second.integers};
  return b.create(def, &def == &ops::ScaledMatMul ? both : alignedRanks(b, both),
                  rounded(to.rescale, Rounding::Twice).with(attrs));
}

}  // namespace

Value* requantizedSums(Builder& b, Value* sums, int64_t axis, ArrayRef<Multiplier> multipliers,
                       Rescale to, Rounding rounding) {
  std::vector<int64_t> words;
  Attrs attrs{{"axis", axis}};
  for (const Multiplier by : multipliers) {
    words.insert(words.end(), {by.value, by.shift});
    if (by.isSteep()) attrs.set(attr::steep, 1);
  }
  const Tensor table = Tensor::fromInts({DType::I32, {std::ssize(multipliers), 2}}, words);
  return b.create(ops::Requantize, {sums, b.constant(table, "multipliers")},
                  rounded(to, rounding).with(attrs));
}

Value* requantizedSums(Builder& b, Value* sums, int64_t axis, ArrayRef<double> scales, Rescale to,
                       Rounding rounding) {
  std::map<double, std::optional<Multiplier>> known;
  std::vector<Multiplier> multipliers;
  for (const double scale : scales) {
    const auto [entry, isNew] = known.try_emplace(scale);
    std::optional<Multiplier>& by = entry->second;
    if (isNew) by = rounding == Rounding::Once ? exactMultiplier(scale, to) : Multiplier::of(scale);
    if (!by) return nullptr;
    multipliers.push_back(*by);
  }
  return requantizedSums(b, sums, axis, multipliers, to, rounding);
}

CommonScale CommonScale::of(const Scaled& first, const Scaled& second, int bits) {
  const double twice = 2 * std::max(first.scale, second.scale);
  return {Multiplier::of(first.scale / twice), Multiplier::of(second.scale / twice),
          std::ldexp(twice, -bits)};
}

Value* scaledSum(Builder& b, const Scaled& first, const Scaled& second, bool subtracts,
                 const Destination& to) {
  const CommonScale common =
      CommonScale::of(first, second, sumBitsOf(first.integers->dtype(), second.integers->dtype()));
  const Multiplier last = Multiplier::of(common.scale / to.scale);
  require(!last.isSteep(), "the scale of its result is too small for those of its inputs");
  const Ints values{common.first.value, common.second.value * (subtracts ? -1 : 1), last.value};
  return pair(b, ops::ScaledAdd, first, second,
              {{"multipliers", values},
               {"shifts", Ints{common.first.shift, common.second.shift, last.shift}}},
              to);
}

Multiplier multiplierOfProduct(const Scaled& first, const Scaled& second, const Destination& to) {
  return Multiplier::of(first.scale * second.scale / to.scale);
}

Value* scaledProduct(Builder& b, const Scaled& first, const Scaled& second, const Destination& to) {
  return pair(b, ops::ScaledMul, first, second,
              withMultiplier({}, multiplierOfProduct(first, second, to)), to);
}

Value* scaledMatMul(Builder& b, const Scaled& first, const Scaled& second, const Destination& to) {
  return pair(b, ops::ScaledMatMul, first, second,
              withMultiplier({}, multiplierOfProduct(first, second, to)), to);
}

Attrs averaging(Attrs pool, int64_t centre, Rescale to) {
  pool.set(attr::scale, 1.0);
  if (centre != 0) pool.set(attr::inputZero, centre);
  to.zero = centre;
  return rounded(to, Rounding::Once).with(pool);
}

Multiplier multiplierOfMean(const Scaled& x, int64_t count, const Destination& to) {
  const Multiplier whole = Multiplier::of(x.scale / to.scale);
  const int64_t bits = std::min<int64_t>(llvm::Log2_64(count), 31 - whole.shift);
  return {(whole.value << bits) / count, whole.shift + bits};
}

Attrs summing(Attrs pool, const Scaled& x, Multiplier by, Rescale to) {
  if (x.zero != 0) pool.set(attr::inputZero, x.zero);
  return rounded(to, Rounding::Twice).with(withMultiplier(pool, by));
}

Value* reducedByPool(Builder& b, Value* x, Ints axes,
                     llvm::function_ref<Value*(Value*, Attrs)> pool) {
  const Shape shape = x->shape();
  llvm::sort(axes);
  const Ints window = permute(shape, axes);
  Attrs attrs{{"kind", "average"}, {"window", window}};
  if (shape.size() == 4 && axes == Ints{2, 3}) return pool(x, attrs);
  attrs.set(attr::channelsLast, 1);
  if (shape.size() == 4 && axes == Ints{1, 2}) return pool(x, attrs);

  const int64_t first = axes.empty() ? 0 : axes.front();
  Ints perm = iota(first);
  perm.append(axes);
  Shape kept, result = shape;
  for (int64_t axis = first; axis < std::ssize(shape); ++axis) {
    if (!llvm::is_contained(axes, axis)) perm.push_back(axis), kept.push_back(shape[axis]);
  }
  for (const int64_t axis : axes) result[axis] = 1;
  const Extent outer = product(shape.takeFront(first));
  attrs.set(attr::window, Shape{product(window)});
  Value* pooled =
      pool(reshape(b, transpose(b, x, perm), {outer, product(window), product(kept)}), attrs);
  return pooled ? reshape(b, pooled, result) : nullptr;
}

SoftmaxTables SoftmaxTables::of(double scale) {
  constexpr int64_t kBits = 5;
  require(scale * 0x1p26 > 1, "its input's scale is too small");
  // From here on only the greatest elements count.
  const Multiplier sixteenth = Multiplier::of(std::min(scale, 16.0) * 0x1p22);
  const Multiplier by{sixteenth.value, sixteenth.shift - 4};
  const int64_t reach = (((int64_t{1} << kBits) - 1) << 26) >> -by.shift;
  const auto difference = [&](Expr distance) { return multiplied(-distance, by); };
  const auto exponential = [&](Expr distance) {
    return (distance <= reach).select(fixedExp(difference(distance), kBits), distance.like(0));
  };
  return {tabulated(0, 256, difference), tabulated(0, 256, exponential), by, reach};
}

Value* scaledSoftmax(Builder& b, const Scaled& x, int64_t axis, Rescale to) {
  Value* table = b.constant(SoftmaxTables::of(x.scale).exponentials, "exponentials");
  return b.create(ops::ScaledSoftmax, {x.integers, table},
                  rounded(to, Rounding::Twice).with({{"axis", axis}}));
}

}  // namespace ingot::quantized
