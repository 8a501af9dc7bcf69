// Layer, RMS and L2 norms along one axis.
#include <cmath>

#include "compiler/ops/movement.h"
#include "compiler/ops/scaled_norm.h"
#include "passes/quantized/followers.h"

namespace ingot::quantized {
namespace {

// The gains and biases are in steps of the result. Sets the shift.
std::optional<Tensor> factorsOf(ArrayRef<double> gains, ArrayRef<double> biases,
                                const NormFormat& format, Rescale& rescale) {
  const double root = std::sqrt(static_cast<double>(gains.size()));
  double most = 1;
  for (const auto [gain, bias] : llvm::zip(gains, biases)) {
    most = std::max({most, std::ldexp(std::abs(gain), static_cast<int>(32 - format.fractionBits)),
                     std::abs(gain) * root + std::abs(bias) + 1});
  }
  // The roundings on the way are then a small part of a step.
  constexpr int kLeastBits = 4;
  if (!(most < std::ldexp(1, 30 - kLeastBits))) return std::nullopt;
  const int shift = 29 - std::ilogb(most);
  std::vector<int64_t> factors;
  for (const auto [gain, bias] : llvm::zip(gains, biases)) {
    factors.push_back(
        2 * std::llround(std::ldexp(gain, static_cast<int>(31 + shift - format.fractionBits))));
    factors.push_back(std::llround(std::ldexp(bias + 0.5, shift)));
  }
  rescale.shift = shift;
  return Tensor::fromInts({DType::I32, {std::ssize(gains), 2}}, factors);
}

}  // namespace

Value* lowerNorm(Builder& b, const Op& norm, ArrayRef<Follower> steps, const Destination& to,
                 Context& context) {
  const std::optional<Scaled> x = scaledOf(norm.operand(0), context.packing);
  const Ints axes = norm.get(attr::axes);
  if (!x || axes.size() != 1) return nullptr;
  const int64_t size = x->integers->dim(axes[0]);
  const StringRef kind = norm.get(attr::kind);
  const double epsilon = norm.get(attr::epsilon) / x->scale / (kind == "l2" ? 1 : x->scale);
  // The length of what is not zero is a step at least, so such an epsilon never counts.
  if (size == 0 || size > NormFormat::kMostElements ||
      !(epsilon >= 0 && epsilon <= (kind == "l2" ? 1 : 0x1p32)))
    return nullptr;
  std::vector<double> gains(size, kind == "l2" ? 1 / std::sqrt(size) : 1), biases(size);
  if (!foldSteps(steps, axes[0], gains, biases)) return nullptr;
  for (auto [gain, bias] : llvm::zip(gains, biases)) {
    gain /= to.scale;
    bias = bias / to.scale + static_cast<double>(to.rescale.zero);
  }
  Rescale rescale = to.rescale;
  rescale.zero = 0;
  Attrs attrs{{"kind", kind == "layer" ? "layer" : "rms"}, {"epsilon", kind == "l2" ? 0 : epsilon}};
  if (kind != "layer" && x->zero != 0) attrs.set(attr::inputZero, x->zero);
  const auto factors =
      factorsOf(gains, biases, NormFormat::of(size, x->integers->dtype(), epsilon), rescale);
  if (!factors) {
    context.reasons[&norm] = kFarApart;
    return nullptr;
  }
  return followedBy(b, steps, [&] {
    Ints perm = iota(x->integers->rank());
    std::rotate(perm.begin() + axes[0], perm.begin() + axes[0] + 1, perm.end());
    Origins passed = std::exchange(b.origins, norm.origins);
    mergeOrigins(b.origins, passed);
    Value* y = b.create(ops::ScaledNorm,
                        {transpose(b, x->integers, perm), b.constant(*factors, "factors")},
                        rescale.with(attrs));
    return transpose(b, y, inversePerm(perm));
  });
}

}  // namespace ingot::quantized
