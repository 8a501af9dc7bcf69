#include "compiler/ops/scaled_norm.h"

#include <cmath>

namespace ingot {
namespace {

int64_t highHalf(int64_t a, int64_t b) { return (a * b + (int64_t{1} << 31)) >> 32; }

// Of a number from 1 to 4 with 29 fraction bits. The result has 30.
int64_t inverseRoot(int64_t x) {
  int64_t y = (9 << 27) - highHalf(x, 0x55555555);
  for (int step = 0; step < 4; ++step)
    y += 16 * highHalf(y, (1 << 27) - highHalf(x, 2 * highHalf(y, y)) * 2);
  return y;
}

Types inferScaledNorm(const Op& op) {
  const Value *x = op.operand(0), *factors = op.operand(1);
  require(isQuantizedType(x->dtype()) && x->rank() > 0 && x->dim(-1).isFixed() && x->dim(-1) > 0 &&
              x->dim(-1) <= NormFormat::kMostElements,
          "takes i8 or i16, with 1 to ", NormFormat::kMostElements,
          " elements along the last axis");
  require(factors->constant() && factors->type() == Type{DType::I32, {x->dim(-1), 2}},
          "takes a constant i32 gain and bias for each position");
  for (int64_t i = 0; !factors->constant()->isElided() && i < factors->elements(); i += 2)
    require(factors->constant()->intAt(i) % 2 == 0, "a gain must be even");
  const double epsilon = op.get(attr::epsilon);
  require(llvm::is_contained({"layer", "rms"}, op.get(attr::kind)) && epsilon >= 0 &&
              epsilon <= 0x1p32 && holds(x->dtype(), op.get(attr::inputZero)) &&
              !op.has(attr::rounding),
          "the kind is layer or rms, with the plain rounding, and with epsilon and the zero point "
          "in range");
  return {Type{Rescale::of(op).dtype, x->shape()}};
}

Tensors evaluateScaledNorm(const Op& op, ArrayRef<Tensor> operands) {
  const Rescale rescale = Rescale::of(op);
  const NormFormat format = NormFormat::of(op);
  const int64_t size = op.operand(0)->dim(-1), zero = op.get(attr::inputZero);
  std::vector<int64_t> values = operands[0].ints();
  for (auto row = values.begin(); row != values.end(); row += size) {
    int64_t sum = 0, squares = 0;
    for (int64_t i = 0; i < size; ++i) sum += row[i] -= zero, squares += row[i] * row[i];
    if (op.get(attr::kind) == "rms") sum = 0;
    const int64_t spread = std::max<int64_t>(
        ((size * squares - sum * sum) << 2 * format.extraBits) + format.epsilon, 1);
    const int64_t exponent = llvm::Log2_64(spread) / 2, excess = 2 * exponent - 29;
    const int64_t shift =
        std::min<int64_t>(format.extraBits - exponent + format.fractionBits + 2, 30);
    const int64_t factor = inverseRoot(excess > 0 ? spread >> excess : spread << -excess) >>
                               std::max<int64_t>(-shift, 0) &
                           ~1;
    for (int64_t i = 0; i < size; ++i) {
      const int64_t unit =
          highHalf((size * row[i] - sum) * (int64_t{1} << std::max<int64_t>(shift, 0)), factor);
      const auto steps = static_cast<int32_t>(highHalf(unit, operands[1].intAt(2 * i)) +
                                              operands[1].intAt(2 * i + 1));
      row[i] = rescale.clamp(steps >> rescale.shift);
    }
  }
  return {Tensor::fromInts(op.result()->type(), values)};
}

}  // namespace

const OpDef ops::ScaledNorm{.name = "scaled_norm",
                            .minOperands = 2,
                            .maxOperands = 2,
                            .attrs = Rescale::withSpecs({{"kind", AttrKind::Word},
                                                         {"epsilon", AttrKind::Real},
                                                         {"input_zero", AttrKind::Int, true}}),
                            .infer = inferScaledNorm,
                            .evaluate = evaluateScaledNorm};

NormFormat NormFormat::of(int64_t size, DType dtype, double epsilon) {
  const auto squared = static_cast<double>(size * size);
  const double most = squared * (std::ldexp(1, 2 * bitsOf(dtype)) + epsilon);
  const int extra = std::max(61 - std::ilogb(most), 0) / 2;
  // No normalized element is larger than the root of the size.
  return {27 - (llvm::Log2_64_Ceil(size) + 1) / 2, extra,
          std::llround(std::ldexp(squared * epsilon, 2 * extra))};
}

NormFormat NormFormat::of(const Op& norm) {
  return of(norm.operand(0)->dim(-1), norm.operand(0)->dtype(), norm.get(attr::epsilon));
}

}  // namespace ingot
