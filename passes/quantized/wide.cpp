#include "passes/quantized/wide.h"

#include <cmath>

#include "compiler/arithmetic/formulas.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"

namespace ingot::quantized {

Expr centered(Builder& b, const Scaled& x) { return Expr(b, x.integers).to(DType::I32) - x.zero; }

Value* rescaledByFormula(Expr numbers, double reach, double scale, const Destination& to) {
  const double factor = scale / to.scale;
  if (numbers->dtype() == DType::I64 || reach * std::max(2 * factor, 1.0) > INT32_MAX)
    return rescaledByFormula(numbers.to(DType::I64), reach, 0, {scale}, {0.0}, to);
  // Spare bits keep the first rounding from moving the second.
  const int spare = std::clamp(29 - std::ilogb(reach * std::max(2 * factor, 1.0)), 0, 8);
  return narrowed(
      multiplied(shiftedLeft(numbers, spare), Multiplier::of(std::ldexp(factor, -spare))),
      to.rescale, to.rescale.dtype);
}

Value* rescaledByFormula(Expr numbers, double reach, int64_t axis, ArrayRef<double> scales,
                         ArrayRef<double> bias, const Destination& to) {
  double most = 1;
  for (const auto [scale, offset] : llvm::zip(scales, bias))
    most = std::max(most, (scale * reach + std::abs(offset)) / to.scale + 0x1p17);
  const int shift = 60 - std::ilogb(most);
  // A multiplier is off by up to a half.
  if (!std::isfinite(most) || shift < 1 || std::ldexp(reach, -shift) > 0.5) return nullptr;
  const auto fixed = [&](ArrayRef<double> reals, double added) {
    std::vector<int64_t> words;
    for (const double real : reals)
      words.push_back(std::llround(std::ldexp(real / to.scale + added, shift)));
    Shape shape(numbers->rank(), 1);
    if (words.size() > 1) shape[axis] = std::ssize(words);
    return numbers.builder().constant(Tensor::fromInts({DType::I64, shape}, words));
  };
  Rescale range = to.rescale;
  const auto zero = static_cast<double>(std::exchange(range.zero, 0));
  return narrowed(shiftedRight(numbers * fixed(scales, 0) + fixed(bias, zero + 0.5), shift), range,
                  range.dtype);
}

Value* resizedByFormula(Builder& b, const Scaled& x, ArrayRef<const Op*> resizes,
                        const Destination& to) {
  // Each axis takes a bit, for weights up to 2.
  const int bits = 28 - bitsOf(x.integers->dtype());
  Expr y = shiftedLeft(centered(b, x), bits);
  for (const Op* resize : resizes) {
    const int64_t axis = resize->get(attr::axis);
    std::vector<double> weights = resize->operand(2)->constant()->doubles();
    const int64_t taps = resize->operand(2)->dim(1);
    for (size_t first = 0; first < weights.size(); first += taps) {
      double gain = 0;
      for (double& weight : llvm::MutableArrayRef(weights).slice(first, taps))
        gain += std::abs(weight), weight = std::round(weight * 0x1p30);
      if (!(gain < 2)) return nullptr;
    }
    Shape spread(y->rank() + 1, 1), shape = y->shape();
    spread[axis] = shape[axis] = resize->operand(2)->dim(0), spread[axis + 1] = taps;
    const Expr terms = highMul({b, gather(b, y, resize->operand(1), axis)},
                               b.constant(Tensor::fromDoubles({DType::I32, spread}, weights)));
    y = y.with(reshape(b, reduce(b, terms, "sum", axis + 1), shape));
  }
  const double scale = std::ldexp(x.scale, static_cast<int>(resizes.size()) - bits);
  return scale > to.scale / 16 ? nullptr : rescaledByFormula(y, 0x1p28, scale, to);
}

}  // namespace ingot::quantized
