// Convolutions and matmuls on quantized inputs and weights.

#include <cmath>

#include "compiler/arithmetic/layers.h"
#include "compiler/arithmetic/wide_sums.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"
#include "passes/quantized/followers.h"
#include "passes/quantized/wide.h"
#include "passes/rewrite/match.h"

namespace ingot::quantized {
namespace {

constexpr double kSumLimit = 2147483647.0;
constexpr const char* kOverflows = "its sums could overflow 32 bits";

// What an output channel's sum over (x - zero) * weight is worth, and what it can come to.
struct Channel {
  double scale = 0;
  int64_t weightTotal = 0, lowest = 0, highest = 0;

  bool wraps = false;  // Whether its kernels may overflow on the way, as those on i16 may.

  // Bounds the sum and, unless it wraps, every partial one, however a kernel orders the terms.
  double reach() const {
    return static_cast<double>(wraps ? std::max(highest, -lowest) : highest - lowest);
  }
};

struct QuantizedProduct {
  const Op* op;
  Scaled input;
  Weights weights;
  int64_t weightAxis, resultAxis;
  std::vector<Channel> channels = {};

  bool isWide() const { return input.integers->dtype() == DType::I16; }
  size_t channelOfWeight(int64_t index) const {
    const auto count = std::ssize(channels);
    return weightAxis == 0 ? index / (weights.integers.elements() / count) : index % count;
  }
};

// Gives the layer these scales for its weights. The weights take over a negative one's sign.
void setScales(QuantizedProduct& layer, ArrayRef<double> scales) {
  layer.channels.clear();
  for (const double scale : scales)
    layer.channels.push_back(
        {.scale = std::abs(scale) * layer.input.scale, .wraps = layer.isWide()});
  std::vector<int64_t> weights = layer.weights.integers.ints();
  if (llvm::any_of(scales, [](double scale) { return scale < 0; })) {
    for (auto [i, weight] : llvm::enumerate(weights)) {
      if (scales[layer.channelOfWeight(i)] < 0) weight = -weight;
    }
    layer.weights.integers = narrowestWeights(layer.weights.integers.shape(), weights);
  }
  const DType dtype = layer.input.integers->dtype();
  const int64_t below = lowestOf(dtype) - layer.input.zero,
                above = highestOf(dtype) - layer.input.zero;
  for (const auto [i, weight] : llvm::enumerate(weights)) {
    Channel& channel = layer.channels[layer.channelOfWeight(i)];
    channel.weightTotal += weight;
    channel.lowest += std::min(weight * below, weight * above);
    channel.highest += std::max(weight * below, weight * above);
  }
}

std::optional<QuantizedProduct> matchLayer(const Op& op, Context& context) {
  if ((!op.is(ops::Conv) && !op.is(ops::MatMul)) || op.operands().size() != 2) return std::nullopt;
  const std::optional<Scaled> input = scaledOf(op.operand(0), context.packing);
  if (op.is(ops::Conv) && op.result()->rank() > 4) return std::nullopt;
  if (!input || op.result()->elements() == 0 || op.operand(1)->elements() == 0) return std::nullopt;
  const bool isConv = op.is(ops::Conv);
  const int64_t axis = isConv ? 0 : 1;
  std::optional<Weights> weights;
  if (isConv || op.operand(1)->rank() == 2) weights = weightsOf(op.operand(1), axis);
  if (!weights) {
    context.reasons[&op] =
        "it has no constant 8-bit weights with one scale for each output channel";
    return std::nullopt;
  }
  return QuantizedProduct{&op, *input, *weights, axis, *outputChannelAxis(&op)};
}

bool hasAccumulator(const QuantizedProduct& layer, Reasons& reasons) {
  if (!layer.isWide() || layer.weights.integers.dtype() == DType::I8) return true;
  reasons[layer.op] = "its input has 16 bits, and its weights less their zero points more than 8";
  return false;
}

Value* productOf(Builder b, const QuantizedProduct& layer, Value* x, Value* weights) {
  Attrs attrs = layer.op->attrs();
  if (attrs.has(attr::pads) && layer.input.zero != 0) attrs.set(attr::padValue, layer.input.zero);
  b.origins = layer.op->origins;
  return b.create(layer.op->def(), {x, weights}, attrs);
}

// The layer's sums over x - zero, plus `bias`.
Value* sumsOf(Builder& b, const QuantizedProduct& layer, std::vector<int64_t> bias) {
  Value* sums = productOf(b, layer, layer.input.integers,
                          b.constant(layer.weights.integers, layer.weights.name));
  for (auto [offset, channel] : llvm::zip(bias, layer.channels)) {
    offset -= layer.input.zero * channel.weightTotal;
  }
  const Tensor offsets = Tensor::fromInts({DType::I32, {std::ssize(bias)}}, bias);
  return biasAdd(b, sums, b.constant(offsets, "bias"), layer.resultAxis);
}

// The result of each channel that no input can change.
std::vector<std::optional<int64_t>> constantResults(const QuantizedProduct& layer,
                                                    ArrayRef<double> bias, const Destination& to) {
  std::vector<std::optional<int64_t>> results;
  for (const auto [channel, offset] : llvm::zip(layer.channels, bias)) {
    const int64_t least = to.quantize(offset + channel.scale * channel.lowest);
    const bool fixed = least == to.quantize(offset + channel.scale * channel.highest);
    results.push_back(fixed ? std::optional(least) : std::nullopt);
  }
  return results;
}

// Pruned channels often have scales too small for any multiplier. Those that are constant get no
// weights, and a bias that gives their result exactly.
void clearConstantChannels(QuantizedProduct& layer, std::vector<double>& bias,
                           const Destination& to) {
  const auto results = constantResults(layer, bias, to);
  if (llvm::none_of(results, [](const auto& result) { return result.has_value(); })) return;
  std::vector<int64_t> weights = layer.weights.integers.ints();
  for (size_t i = 0; i < weights.size(); ++i) {
    if (results[layer.channelOfWeight(i)]) weights[i] = 0;
  }
  layer.weights.integers = narrowestWeights(layer.weights.integers.shape(), weights);
  for (size_t c = 0; c < results.size(); ++c) {
    if (!results[c]) continue;
    layer.channels[c] = {to.scale / 4};
    bias[c] = static_cast<double>(*results[c] - to.rescale.zero) * to.scale;
  }
}

// The bias is then in steps of the sums, as the quantizer had it.
Value* requantizedAsTfLite(Builder& b, const QuantizedProduct& layer, ArrayRef<double> bias,
                           const Destination& to, Reasons& reasons) {
  std::vector<int64_t> offsets;
  std::vector<double> scales;
  for (const auto [channel, real] : llvm::zip(layer.channels, bias)) {
    const double offset = real == 0 ? 0 : std::round(real / channel.scale);
    scales.push_back(channel.scale / to.scale);
    if (!((std::abs(offset) + channel.reach()) * std::max(4 * scales.back(), 1.0) <= kSumLimit) ||
        scales.back() > 0x1p20) {
      reasons[layer.op] = kOverflows;
      return nullptr;
    }
    offsets.push_back(std::llround(offset));
  }
  const Rounding rounding = layer.op->is(ops::Conv) || to.rescale.dtype != DType::I8
                                ? Rounding::Twice
                                : roundingOfDenseLayers(*to.how.arithmetic);
  return requantizedSums(b, sumsOf(b, layer, offsets), layer.resultAxis, scales, to.rescale,
                         rounding);
}

Value* requantized(Builder& b, QuantizedProduct layer, std::vector<double> bias,
                   const Destination& to, Reasons& reasons) {
  if (to.how.arithmetic != Arithmetic::Onnx)
    return requantizedAsTfLite(b, layer, bias, to, reasons);
  clearConstantChannels(layer, bias, to);
  double greatest = 0;
  for (const Channel& channel : layer.channels) greatest = std::max(greatest, channel.scale);
  Rescale rescale = to.rescale;
  rescale.fit(greatest / to.scale);
  std::vector<int64_t> multipliers, offsets;
  for (const auto [channel, real] : llvm::zip(layer.channels, bias)) {
    multipliers.push_back(rescale.multiplierOf(channel.scale / to.scale));
    // The bias is measured in the rounded multiplier's steps, so that it adds nothing to its error.
    const double step = std::ldexp(multipliers.back(), rescale.shift - 32);
    const double exact = real / to.scale / step, offset = std::round(exact);
    const double error = std::abs(offset - exact) * step +
                         channel.reach() * std::abs(step - channel.scale / to.scale);
    if (std::isnan(offset) ||
        std::ldexp(std::abs(offset) + channel.reach(), rescale.shift) > kSumLimit || error > 0.75) {
      reasons[layer.op] = error > 0.75 ? kFarApart : kOverflows;
      return nullptr;
    }
    offsets.push_back(std::llround(offset));
  }
  Value* sums = sumsOf(b, layer, offsets);
  const Tensor table = Tensor::fromInts({DType::I32, {std::ssize(multipliers)}}, multipliers);
  return b.create(ops::Requantize, {sums, b.constant(table, "multipliers")},
                  rescale.with({{"axis", layer.resultAxis}}));
}

// With 64 bits, for what a requantize cannot do within a step.
Value* requantizedInParts(Builder& b, const QuantizedProduct& layer, ArrayRef<double> bias,
                          const Destination& to) {
  std::vector<double> scales;
  double reach = 0;
  for (const Channel& channel : layer.channels)
    scales.push_back(channel.scale), reach = std::max(reach, channel.reach());
  Value* sums =
      reach <= kSumLimit
          ? cast(b, sumsOf(b, layer, std::vector<int64_t>(scales.size())), DType::I64)
          : sumsInParts(b, layer.input.integers, layer.input.zero,
                        b.constant(layer.weights.integers, layer.weights.name),
                        {layer.weightAxis, layer.resultAxis},
                        [&](Value* x, Value* weights) { return productOf(b, layer, x, weights); });
  return sums ? rescaledByFormula({b, sums}, reach, layer.resultAxis, scales, bias, to) : nullptr;
}

Value* alongChannels(Builder& b, const Op& layer, ArrayRef<double> scales) {
  Shape shape(layer.result()->rank(), 1);
  shape[*outputChannelAxis(&layer)] = std::ssize(scales);
  return b.constant(Tensor::fromDoubles({DType::F32, shape}, scales), "scales");
}

}  // namespace

Value* lowerProduct(Builder& b, const Op& product, ArrayRef<Follower> steps, const Destination& to,
                    Context& context) {
  std::optional<QuantizedProduct> layer = matchLayer(product, context);
  if (!layer) return nullptr;
  std::vector<double> scales = layer->weights.scales, bias(scales.size());
  if (!foldSteps(steps, layer->resultAxis, scales, bias)) return nullptr;
  setScales(*layer, scales);
  if (!hasAccumulator(*layer, context.reasons)) return nullptr;
  return followedBy(b, steps, [&] {
    Value* result = requantized(b, *layer, bias, to, context.reasons);
    const bool isWide = layer->isWide() || to.rescale.dtype == DType::I16;
    return result || !isWide ? result : requantizedInParts(b, *layer, bias, to);
  });
}

Value* lowerToSums(Builder& b, const Op& op, Context& context) {
  std::optional<QuantizedProduct> layer = matchLayer(op, context);
  if (!layer) return nullptr;
  setScales(*layer, layer->weights.scales);
  if (!hasAccumulator(*layer, context.reasons)) return nullptr;
  std::vector<double> scales;
  for (const Channel& channel : layer->channels) {
    if (channel.reach() > kSumLimit) {
      context.reasons[&op] = kOverflows;
      return nullptr;
    }
    scales.push_back(channel.scale);
  }
  Value* sums = sumsOf(b, *layer, std::vector<int64_t>(scales.size()));
  return b.create(ops::Dequantize, {sums, alongChannels(b, op, scales), b.scalar(DType::I32, 0)});
}

Value* takeScalesOut(Builder& b, const Op& op) {
  const bool isConv = op.is(ops::Conv);
  if (!(isConv || (op.is(ops::MatMul) && op.operand(1)->rank() == 2)) ||
      op.operands().size() != 2 || op.operand(1)->elements() == 0 ||
      op.result()->dtype() != DType::F32) {
    return nullptr;
  }
  const std::optional<Weights> weights = weightsOf(op.operand(1), isConv ? 0 : 1);
  if (!weights || weights->integers.dtype() != DType::I8) return nullptr;
  Value* whole = b.create(ops::Dequantize, {b.constant(weights->integers, weights->name),
                                            b.scalar(DType::F32, 1), b.scalar(DType::I8, 0)});
  Value* sums = b.create(op.def(), {op.operand(0), whole}, op.attrs());
  return b.create(ops::Mul, {sums, alongChannels(b, op, weights->scales)});
}

}  // namespace ingot::quantized
