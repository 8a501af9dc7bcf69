// Finds the integers behind a layer's weights.

#include <cmath>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/movement.h"
#include "passes/quantized/lowering.h"

namespace ingot::quantized {
namespace {

bool isOfSmallConstants(const Op& dequantize) {
  const DType dtype = dequantize.operand(0)->dtype();
  return llvm::all_of(dequantize.operands(), std::mem_fn(&Value::constant)) && isInt(dtype) &&
         bitsOf(dtype) <= 8 &&
         llvm::all_of(dequantize.operand(1)->constant()->doubles(),
                      [](double scale) { return std::isfinite(scale); });
}

// The integers that `reals` are exactly `scale` times, if they span no more than a byte.
std::optional<std::vector<int64_t>> multiplesOf(ArrayRef<double> reals, double scale) {
  std::vector<int64_t> integers;
  int64_t least = 0, greatest = 0;
  for (const double real : reals) {
    const double steps = real == 0 ? 0 : std::round(real / scale);
    if (!(std::abs(steps) <= 255) || static_cast<float>(steps * scale) != real) return std::nullopt;
    integers.push_back(std::lround(steps));
    least = std::min(least, integers.back());
    greatest = std::max(greatest, integers.back());
  }
  return greatest - least <= 255 ? std::optional(integers) : std::nullopt;
}

// For weights that were rearranged after their dequantize, as a transposed convolution's are: each
// channel takes whichever of the original scales fits it.
std::optional<Weights> recovered(const Tensor& real, const Op& dequantize, int64_t axis) {
  const std::vector<double> reals = real.doubles();
  const std::vector<double> scales = dequantize.operand(1)->constant()->doubles();
  const int64_t channels = real.shape()[axis], size = real.elements() / channels;
  const auto place = [&](int64_t c, int64_t i) {
    return axis == 0 ? c * size + i : i * channels + c;
  };
  Weights weights{{}, dequantize.operand(0)->name()};
  std::vector<int64_t> all(reals.size());
  std::vector<double> own(size);
  for (int64_t c = 0; c < channels; ++c) {
    for (int64_t i = 0; i < size; ++i) own[i] = reals[place(c, i)];
    const auto scale =
        llvm::find_if(scales, [&](double s) { return multiplesOf(own, s).has_value(); });
    if (scale == scales.end()) return std::nullopt;
    weights.scales.push_back(*scale);
    const std::vector<int64_t> integers = *multiplesOf(own, *scale);
    for (int64_t i = 0; i < size; ++i) all[place(c, i)] = integers[i];
  }
  weights.integers = narrowestWeights(real.shape(), all);
  return weights;
}

}  // namespace

std::optional<std::vector<double>> perChannel(const Tensor& tensor, const Shape& shape,
                                              int64_t axis) {
  if (const std::optional<double> all = tensor.splat()) {
    return std::vector<double>(shape[axis], *all);
  }
  if (tensor.shape().size() != shape.size() || tensor.shape()[axis] != tensor.elements()) {
    return std::nullopt;
  }
  return tensor.doubles();
}

std::optional<Weights> weightsOf(const Value* real, int64_t axis) {
  const Op* op = real->producer();
  while (op && !op->is(ops::Dequantize) &&
         (movesElements(*op) || op->is(ops::Pad) || op->is(ops::Concat))) {
    op = op->operand(0)->producer();
  }
  if (!op || !op->is(ops::Dequantize) || !isOfSmallConstants(*op)) return std::nullopt;
  if (op != real->producer()) {
    const std::optional<Tensor> data = evaluateConstant(real);
    const bool plausible = data && op->operand(1)->elements() <= real->dim(axis);
    return plausible ? recovered(*data, *op, axis) : std::nullopt;
  }
  const auto scales = perChannel(*op->operand(1)->constant(), real->shape(), axis);
  const Tensor& zeros = *op->operand(2)->constant();
  if (!scales || !perChannel(zeros, real->shape(), axis)) return std::nullopt;
  return Weights{centeredWeights(*op->operand(0)->constant(), zeros), op->operand(0)->name(),
                 *scales};
}

}  // namespace ingot::quantized
