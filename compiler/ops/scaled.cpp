// The integer arithmetic of quantized layers: the ops of quantized.h that take a Rescale.
#include <cmath>
#include <numeric>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matrix_product.h"
#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

void checkInt8(const Value* x) { require(x->dtype() == DType::I8, "takes i8, not ", x->type()); }

void checkQuantized(const Value* x) {
  require(isQuantizedType(x->dtype()), "takes i8 or i16, not ", x->type());
}

void checkOperandZeros(const Op& op) {
  llvm::for_each(op.operands(), checkQuantized);
  const Ints zeros = op.get(attr::inputZeros);
  require(zeros.size() == 2 && holds(op.operand(0)->dtype(), zeros[0]) &&
              holds(op.operand(1)->dtype(), zeros[1]),
          "needs a zero point of each operand's type");
}

Types inferRequantize(const Op& op) {
  const Value *sums = op.operand(0), *multipliers = op.operand(1);
  const Rescale rescale = Rescale::of(op);
  Type wanted{DType::I32, {sums->dim(op.get(attr::axis))}};
  if (rescale.rounding != Rounding::Plain) wanted.shape.push_back(2);
  require(sums->dtype() == DType::I32 && multipliers->constant() && multipliers->type() == wanted,
          "takes i32 sums and a constant i32 multiplier for each position along the axis");
  if (multipliers->constant()->isElided()) return {Type{rescale.dtype, sums->shape()}};
  for (const Multiplier by : multipliersIn(*multipliers->constant())) {
    rescale.check(by);
    require(rescale.rounding == Rounding::Plain || !by.isSteep() || op.get(attr::steep),
            "a shift under 1 needs the attribute steep");
  }
  return {Type{rescale.dtype, sums->shape()}};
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
  const bool adds = op.is(ops::ScaledAdd);
  if (adds && rescale.rounding == Rounding::Plain) {
    llvm::for_each(op.operands(), checkInt8);
    require(op.get(attr::multipliers).size() == 2,
            "needs a multiplier for each of its two operands");
    require(llvm::all_of(op.get(attr::multipliers), llvm::isInt<32>) &&
                llvm::isInt<32>(op.get(attr::offset)),
            "the multipliers and the offset must be i32");
    return {Type{rescale.dtype, elementwiseShape(op)}};
  }
  checkOperandZeros(op);
  if (adds) {
    require(rescale.rounding == Rounding::Twice, "a sum's rounding is twice, or is left out");
    checkSumInSteps(op);
  } else {
    rescale.check(multiplierIn(op.attrs()));
  }
  return {Type{rescale.dtype, elementwiseShape(op)}};
}

Types inferScaledMatMul(const Op& op) {
  const Value *left = op.operand(0), *right = op.operand(1);
  const Rescale rescale = Rescale::of(op);
  rescale.check(multiplierIn(op.attrs()));
  checkOperandZeros(op);
  checkInt8(right);
  require(left->rank() >= 2 && left->rank() == right->rank() && left->type().isFixed() &&
              right->type().isFixed() && left->shape().dropBack(2) == right->shape().dropBack(2) &&
              left->dim(-1) == right->dim(-2),
          "cannot multiply ", left->type(), " by ", right->type());
  Type type{rescale.dtype, left->shape()};
  type.shape.back() = right->dim(-1);
  return {type};
}

Tensors evaluateScaledMatMul(const Op& op, ArrayRef<Tensor> operands) {
  std::vector<int64_t> factors[] = {operands[0].ints(), operands[1].ints()},
                       sums(op.result()->elements());
  for (auto [factor, zero] : llvm::zip(factors, op.get(attr::inputZeros))) {
    for (int64_t& x : factor) x -= zero;
  }
  const int64_t m = op.result()->dim(-2), n = op.result()->dim(-1), k = op.operand(0)->dim(-1);
  for (int64_t i = 0; i * m * n < std::ssize(sums); ++i)
    multiplyMatrices(factors[0].data() + i * m * k, factors[1].data() + i * k * n, &sums[i * m * n],
                     m, k, n);
  const Rescale rescale = Rescale::of(op);
  const Multiplier by = multiplierIn(op.attrs());
  for (int64_t& sum : sums) sum = rescale.apply(wrapped(sum), by);
  return {Tensor::fromInts(op.result()->type(), sums)};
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
  Type type{Rescale::of(op).dtype, op.operand(0)->shape()};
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
  const Rescale rescale = Rescale::of(op);
  const Rounding rounding = rescale.rounding;
  const Value* x = op.operand(0);
  checkQuantized(x);
  require(rounding == Rounding::Plain || (rounding == Rounding::Twice && x->dtype() == DType::I8 &&
                                          rescale.dtype == DType::I8),
          "a softmax's rounding is left out, or for i8 is twice");
  const Tensor* table = op.operand(1)->constant();
  const Type wanted{DType::I32, {256 * bytesOf(x->dtype())}};
  require(table && table->type() == wanted, "takes a constant ", wanted, " table");
  if (!table->isElided()) {
    const int64_t one = rounding == Rounding::Plain ? 1 << 30 : INT32_MAX;
    const auto fits = [&](int64_t entry) { return entry >= 0 && entry <= one; };
    require(table->intAt(0) == one && table->intAt(table->elements() - 256) == one &&
                llvm::all_of(table->ints(), fits),
            "the table must start at ", rounding == Rounding::Plain ? "2^30" : "2^31 - 1",
            ", and stay between that and 0");
  }
  const int64_t unit = rounding == Rounding::Plain ? op.get(attr::unit) : 1;
  require(unit > 0 && unit <= UINT32_MAX, "the unit must be a positive u32");
  return {Type{rescale.dtype, x->shape()}};
}

// These turn the exponentials of a line into steps of the result.
void divideInIntegers(std::vector<int64_t>& line, int64_t unit, int unitBits) {
  const int64_t factor = (unit << 30) / std::reduce(line.begin(), line.end());
  for (int64_t& x : line) x = (x * factor + (int64_t{1} << (29 + unitBits))) >> (30 + unitBits);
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
  if (x.empty()) return {Tensor::filled(op.result()->type(), 0)};
  Shape lines = operands[0].shape();
  const int64_t size = std::exchange(lines[axis], 1);
  for (const int64_t start : stridedOffsets(lines, strides)) {
    const std::vector<int64_t> places = stridedOffsets({size}, {strides[axis]}, start);
    int64_t greatest = INT16_MIN;
    for (const int64_t i : places) greatest = std::max(greatest, x[i]);
    std::vector<int64_t> line = places;
    for (int64_t& entry : line) {
      const int64_t distance = greatest - x[entry];
      entry = table.size() == 256 ? table[distance]
                                  : table[distance >> 8] * table[256 + (distance & 255)] >> 30;
    }
    if (rescale.rounding == Rounding::Plain) {
      divideInIntegers(line, op.get(attr::unit), unitBitsOf(rescale.dtype));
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

const OpDef ops::ScaledMatMul{
    .name = "scaled_matmul",
    .minOperands = 2,
    .maxOperands = 2,
    .attrs = Rescale::withSpecs({{"input_zeros", AttrKind::Ints}, {"multiplier", AttrKind::Int}}),
    .infer = inferScaledMatMul,
    .evaluate = evaluateScaledMatMul,
    .macs = [](const Op& op) { return op.result()->elements() * op.operand(0)->dim(-1); }};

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

bool addsBias(const Op& op) {
  if (!op.is(ops::ScaledAdd) || op.has(attr::rounding) || op.has(attr::evenFrom)) return false;
  const Value* bias = op.operand(1);
  return bias->constant() && bias->rank() > 0 && bias->dim(-1) == op.result()->dim(-1) &&
         bias->elements() == bias->dim(-1) && bias->shape() != op.result()->shape();
}

std::function<int64_t(int64_t, int64_t)> pairFunctionOf(const Op& op) {
  const Attrs& attrs = op.attrs();
  const Rescale rescale = Rescale::of(op);
  if (op.is(ops::ScaledAdd) && rescale.rounding == Rounding::Twice) {
    return [=, zeros = attrs.get(attr::inputZeros), by = attrs.get(attr::multipliers),
            shifts = attrs.get(attr::shifts),
            bits = sumBitsOf(op.operand(0)->dtype(), op.operand(1)->dtype())](int64_t a,
                                                                              int64_t b) {
      const auto term = [&](int i, int64_t x) {
        const int64_t size = Multiplier{std::abs(by[i]), shifts[i]}.times((x - zeros[i]) << bits);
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
    return rescale.apply(wrapped((a - zeros[0]) * (b - zeros[1])), by);
  };
}

}  // namespace ingot
