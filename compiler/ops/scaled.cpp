// The integer arithmetic of quantized layers: the ops of quantized.h that take a Rescale.
#include <cmath>
#include <numeric>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

constexpr int64_t kMaxMultiplier = (int64_t{1} << 31) - 2;

int64_t wrapped(int64_t value) { return static_cast<int32_t>(value); }

void checkInt8(const Value* x) { require(x->dtype() == DType::I8, "takes i8, not ", x->type()); }

Types inferRequantize(const Op& op) {
  const Value *sums = op.operand(0), *multipliers = op.operand(1);
  const Rescale rescale = Rescale::of(op);
  Type wanted{DType::I32, {sums->dim(op.get(attr::axis))}};
  if (rescale.rounding != Rounding::Plain) wanted.shape.push_back(2);
  require(sums->dtype() == DType::I32 && multipliers->constant() && multipliers->type() == wanted,
          "takes i32 sums and a constant i32 multiplier for each position along the axis");
  if (multipliers->constant()->isElided()) return {Type{DType::I8, sums->shape()}};
  for (const Multiplier by : multipliersIn(*multipliers->constant())) {
    rescale.check(by);
    require(rescale.rounding == Rounding::Plain || !by.isSteep() || op.get(attr::steep),
            "a shift under 1 needs the attribute steep");
  }
  return {Type{DType::I8, sums->shape()}};
}

Tensors evaluateRequantize(const Op& op, ArrayRef<Tensor> operands) {
  const Rescale rescale = Rescale::of(op);
  const size_t inner = stridesOf(operands[0].shape())[op.get(attr::axis)];
  const std::vector<Multiplier> multipliers = multipliersIn(operands[1]);
  std::vector<int64_t> values = operands[0].ints();
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = rescale.apply(values[i], multipliers[i / inner % multipliers.size()]);
  }
  return {Tensor::fromInts(op.result()->type(), values)};
}

void checkSumInSteps(const Op& op) {
  const Ints values = op.get(attr::multipliers), shifts = op.get(attr::shifts);
  require(values.size() == 3 && shifts.size() == 3, "needs three multipliers, with their shifts");
  for (int i = 0; i < 3; ++i) {
    const Multiplier by{i < 2 && llvm::isInt<32>(values[i]) ? std::abs(values[i]) : values[i],
                        shifts[i]};
    by.check();
    require(!by.isSteep() || (i < 2 && by.value == 1 << 30 && by.shift == 0),
            "an operand's multiplier is at most a half, and the sum's is less");
  }
}

Types inferPair(const Op& op) {
  const Rescale rescale = Rescale::of(op);
  llvm::for_each(op.operands(), checkInt8);
  const bool adds = op.is(ops::ScaledAdd), isLinear = adds && rescale.rounding == Rounding::Plain;
  require(op.get(isLinear ? attr::multipliers : attr::inputZeros).size() == 2,
          "needs a parameter for each of its two operands");
  if (isLinear) {
    require(llvm::all_of(op.get(attr::multipliers), llvm::isInt<32>) &&
                llvm::isInt<32>(op.get(attr::offset)),
            "the multipliers and the offset must be i32");
    return {Type{DType::I8, elementwiseShape(op)}};
  }
  require(llvm::all_of(op.get(attr::inputZeros), llvm::isInt<8>), "zero points must be i8");
  if (adds) {
    require(rescale.rounding == Rounding::Twice, "a sum's rounding is twice, or is left out");
    checkSumInSteps(op);
  } else {
    rescale.check(multiplierIn(op.attrs()));
  }
  return {Type{DType::I8, elementwiseShape(op)}};
}

Tensors evaluatePair(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  std::vector<int64_t> values = repeated(operands[0], type.shape).ints();
  const std::vector<int64_t> others = repeated(operands[1], type.shape).ints();
  const auto function = pairFunctionOf(op);
  for (size_t i = 0; i < values.size(); ++i) values[i] = function(values[i], others[i]);
  return {Tensor::fromInts(type, values)};
}

Types inferScaledResize(const Op& op) {
  Rescale::of(op).check(multiplierIn(op.attrs()));
  checkInt8(op.operand(0));
  const int64_t axes[] = {op.get(attr::first), op.get(attr::second)};
  require(axes[0] != axes[1], "needs two different axes");
  Type type = op.operand(0)->type();
  for (int i = 0; i < 2; ++i) {
    const Value *indices = op.operand(1 + 2 * i), *weights = op.operand(2 + 2 * i);
    require(indices->constant() && weights->constant() && indices->rank() == 2 &&
                indices->dtype() == DType::I32 && indices->type() == weights->type(),
            "takes constant i32[size, taps] tables of indices and weights");
    if (!indices->constant()->isElided()) {
      for (const int64_t index : indices->constant()->ints()) {
        require(index >= 0 && index < type.shape[axes[i]], "the index ", index, " is out of range");
      }
    }
    type.shape[axes[i]] = indices->dim(0);
  }
  return {type};
}

Tensors evaluateScaledResize(const Op& op, ArrayRef<Tensor> operands) {
  const Attrs& attrs = op.attrs();
  const Rescale rescale = Rescale::of(op);
  const int64_t first = attrs.get(attr::first), second = attrs.get(attr::second);
  const int64_t zero = attrs.get(attr::inputZero);
  const Multiplier multiplier = multiplierIn(attrs);
  const int64_t rows = operands[1].shape()[1], columns = operands[3].shape()[1];
  const Ints strides = stridesOf(operands[0].shape());
  std::vector<int64_t> result;
  forEachIndex(op.result()->shape(), [&](ArrayRef<int64_t> at) {
    Ints from(at);
    int64_t sum = 0;
    for (int64_t y = at[first] * rows; y < (at[first] + 1) * rows; ++y) {
      for (int64_t x = at[second] * columns; x < (at[second] + 1) * columns; ++x) {
        from[first] = operands[1].intAt(y);
        from[second] = operands[3].intAt(x);
        sum += operands[2].intAt(y) * operands[4].intAt(x) *
               (operands[0].intAt(offsetOf(from, strides)) - zero);
      }
    }
    result.push_back(rescale.apply(wrapped(sum) >> resizeShiftOf(op), multiplier));
  });
  return {Tensor::fromInts(op.result()->type(), result)};
}

Types inferScaledSoftmax(const Op& op) {
  const Rounding rounding = Rescale::of(op).rounding;
  require(rounding != Rounding::Once, "a softmax's rounding is twice, or is left out");
  checkInt8(op.operand(0));
  const Tensor* table = op.operand(1)->constant();
  require(table && table->type() == Type{DType::I32, {256}}, "takes a constant i32[256] table");
  if (!table->isElided()) {
    const int64_t one = rounding == Rounding::Plain ? 1 << 30 : INT32_MAX;
    const auto fits = [&](int64_t entry) { return entry >= 0 && entry <= one; };
    require(table->intAt(0) == one && llvm::all_of(table->ints(), fits), "the table must start at ",
            rounding == Rounding::Plain ? "2^30" : "2^31 - 1", ", and stay between that and 0");
  }
  const int64_t unit = rounding == Rounding::Plain ? op.get(attr::unit) : 1;
  require(unit > 0 && unit <= UINT32_MAX, "the unit must be a positive u32");
  return {op.operand(0)->type()};
}

// These turn the exponentials of a line into steps of the result.
void divideInIntegers(std::vector<int64_t>& line, int64_t unit) {
  const int64_t factor = (unit << 30) / std::reduce(line.begin(), line.end());
  for (int64_t& x : line) x = (x * factor + (int64_t{1} << 45)) >> 46;
}

void divideInFixedPoint(std::vector<int64_t>& line) {
  int64_t sum = 0;
  for (const int64_t x : line) sum += roundingShift(x, 12);
  sum = std::min<int64_t>(sum, INT32_MAX);
  const int64_t top = llvm::Log2_64(sum), fraction = (sum << (31 - top)) & INT32_MAX;
  const int64_t factor = std::min<int64_t>(2 * fixedReciprocal(fraction), INT32_MAX);
  for (int64_t& x : line) x = roundingShift(highProduct(factor, x), top + 4);
}

Tensors evaluateScaledSoftmax(const Op& op, ArrayRef<Tensor> operands) {
  const Rescale rescale = Rescale::of(op);
  const int64_t axis = op.get(attr::axis);
  const Ints strides = stridesOf(operands[0].shape());
  const std::vector<int64_t> table = operands[1].ints();
  std::vector<int64_t> x = operands[0].ints();
  if (x.empty()) return {operands[0]};
  Shape lines = operands[0].shape();
  const int64_t size = std::exchange(lines[axis], 1);
  for (const int64_t start : stridedOffsets(lines, strides)) {
    const std::vector<int64_t> places = stridedOffsets({size}, {strides[axis]}, start);
    int64_t greatest = -128;
    for (const int64_t i : places) greatest = std::max(greatest, x[i]);
    std::vector<int64_t> line = places;
    for (int64_t& entry : line) entry = table[greatest - x[entry]];
    if (rescale.rounding == Rounding::Plain) {
      divideInIntegers(line, op.get(attr::unit));
    } else {
      divideInFixedPoint(line);
    }
    for (const auto [i, steps] : llvm::zip(places, line))
      x[i] = rescale.clamp(rescale.zero + steps);
  }
  return {Tensor::fromInts(op.result()->type(), x)};
}

}  // namespace

const OpDef ops::Requantize{
    .name = "requantize",
    .minOperands = 2,
    .maxOperands = 2,
    .attrs = Rescale::withSpecs({{"axis", AttrKind::Axis}, {"steep", AttrKind::Int, true}}),
    .axisMap = AxisMap::FirstOperand,
    .infer = inferRequantize,
    .evaluate = evaluateRequantize};

const OpDef ops::ScaledAdd{.name = "scaled_add",
                           .minOperands = 2,
                           .maxOperands = 2,
                           .attrs = Rescale::withSpecs({{"multipliers", AttrKind::Ints},
                                                        {"offset", AttrKind::Int, true},
                                                        {"input_zeros", AttrKind::Ints, true},
                                                        {"even_from", AttrKind::Int, true}}),
                           .axisMap = AxisMap::AllOperands,
                           .infer = inferPair,
                           .evaluate = evaluatePair};

const OpDef ops::ScaledMul{
    .name = "scaled_mul",
    .minOperands = 2,
    .maxOperands = 2,
    .attrs = Rescale::withSpecs({{"input_zeros", AttrKind::Ints}, {"multiplier", AttrKind::Int}}),
    .axisMap = AxisMap::AllOperands,
    .infer = inferPair,
    .evaluate = evaluatePair};

const OpDef ops::ScaledResize{.name = "scaled_resize",
                              .minOperands = 5,
                              .maxOperands = 5,
                              .attrs = Rescale::withSpecs({{"first", AttrKind::Axis},
                                                           {"second", AttrKind::Axis},
                                                           {"input_zero", AttrKind::Int},
                                                           {"multiplier", AttrKind::Int}}),
                              .axisMap = AxisMap::FirstOperand,
                              .infer = inferScaledResize,
                              .evaluate = evaluateScaledResize};

const OpDef ops::ScaledSoftmax{
    .name = "scaled_softmax",
    .minOperands = 2,
    .maxOperands = 2,
    .attrs = Rescale::withSpecs({{"axis", AttrKind::Axis}, {"unit", AttrKind::Int, true}}),
    .axisMap = AxisMap::FirstOperand,
    .infer = inferScaledSoftmax,
    .evaluate = evaluateScaledSoftmax};

Rescale Rescale::of(const Op& op) {
  const Attrs& attrs = op.attrs();
  const Rescale r{attrs.get(attr::shift, 0), attrs.get(attr::zero, 0), attrs.get(attr::low, -128),
                  attrs.get(attr::high, 127), roundingIn(attrs)};
  require(r.shift >= 0 && r.shift <= 30, "the shift cannot be ", r.shift);
  require(
      llvm::isInt<8>(r.zero) && llvm::isInt<8>(r.low) && llvm::isInt<8>(r.high) && r.low <= r.high,
      "zero, low and high must be i8 values, with low not above high");
  return r;
}

std::vector<AttrSpec> Rescale::withSpecs(std::vector<AttrSpec> others) {
  for (const char* name : {"shift", "zero", "low", "high"}) {
    others.push_back({name, AttrKind::Int, true});
  }
  others.insert(others.end(),
                {{"rounding", AttrKind::Word, true}, {"shifts", AttrKind::Ints, true}});
  return others;
}

Attrs Rescale::with(Attrs others) const {
  if (shift != 0) others.set(attr::shift, shift);
  if (zero != 0) others.set(attr::zero, zero);
  if (low != -128) others.set(attr::low, low);
  if (high != 127) others.set(attr::high, high);
  setRounding(others, rounding);
  return others;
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
  std::vector<Multiplier> all;
  const int64_t words = table.type().rank();
  for (int64_t i = 0; i < table.elements(); i += words)
    all.push_back({table.intAt(i), words == 2 ? table.intAt(i + 1) : 0});
  return all;
}

Multiplier multiplierOfPool(const Op& pool, int64_t count) {
  if (pool.has(attr::multiplier)) return multiplierIn(pool.attrs());
  const Rescale rescale = Rescale::of(pool);
  const double scale = pool.get(attr::scale) / static_cast<double>(std::max<int64_t>(count, 1));
  return rescale.rounding == Rounding::Plain ? Multiplier{rescale.multiplierOf(scale)}
                                             : Multiplier::above(scale);
}

std::function<int64_t(int64_t, int64_t)> pairFunctionOf(const Op& op) {
  const Attrs& attrs = op.attrs();
  const Rescale rescale = Rescale::of(op);
  if (op.is(ops::ScaledAdd) && rescale.rounding == Rounding::Twice) {
    return [=, zeros = attrs.get(attr::inputZeros), by = attrs.get(attr::multipliers),
            shifts = attrs.get(attr::shifts)](int64_t a, int64_t b) {
      const auto term = [&](int i, int64_t x) {
        const int64_t size =
            Multiplier{std::abs(by[i]), shifts[i]}.times((x - zeros[i]) << kSumBits);
        return by[i] < 0 ? -size : size;
      };
      return rescale.apply(term(0, a) + term(1, b), {by[2], shifts[2]});
    };
  }
  if (op.is(ops::ScaledAdd)) {
    const int64_t offset = attrs.get(attr::offset), evenFrom = attrs.get(attr::evenFrom, 0);
    return [=, by = attrs.get(attr::multipliers), toEven = attrs.has(attr::evenFrom)](int64_t a,
                                                                                      int64_t b) {
      const int64_t sum = wrapped(a * by[0] + b * by[1] + offset), up = sum >> rescale.shift;
      const bool isTie = sum == up << rescale.shift;
      return rescale.clamp(up - (toEven && isTie && (up - evenFrom) % 2 != 0));
    };
  }
  return [=, zeros = attrs.get(attr::inputZeros), by = multiplierIn(attrs)](int64_t a, int64_t b) {
    return rescale.apply((a - zeros[0]) * (b - zeros[1]), by);
  };
}

}  // namespace ingot
