// Convolutions and matmuls on quantized inputs and weights.

#include <cmath>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/window.h"
#include "passes/quantized/lowering.h"

namespace ingot::quantized {
namespace {

constexpr double kSumLimit = 2147483647.0;
constexpr const char* kOverflows = "its sums could overflow 32 bits";

// What an output channel's sum over (x - zero) * weight is worth, and what it can come to.
struct Channel {
  double scale = 0;
  int64_t weightTotal = 0, lowest = 0, highest = 0;

  // Bounds every partial sum, however a kernel orders the terms.
  double reach() const { return static_cast<double>(highest - lowest); }
};

struct Layer {
  const Op* op;
  Source input;
  Tensor weights;
  std::string weightsName;
  int64_t weightAxis, resultAxis;
  std::vector<Channel> channels;

  size_t channelOfWeight(int64_t index) const {
    const auto count = std::ssize(channels);
    return weightAxis == 0 ? index / (weights.elements() / count) : index % count;
  }
};

// One value for each position along `axis` of `shape`, if that is all `tensor` varies by.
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

void measureChannels(Layer& layer) {
  const int64_t below = -128 - layer.input.zero, above = 127 - layer.input.zero;
  for (const auto [i, weight] : llvm::enumerate(layer.weights.ints())) {
    Channel& channel = layer.channels[layer.channelOfWeight(i)];
    channel.weightTotal += weight;
    channel.lowest += std::min(weight * below, weight * above);
    channel.highest += std::max(weight * below, weight * above);
  }
}

std::optional<Layer> matchLayer(const Op& op, Reasons& reasons) {
  if ((!op.is(ops::Conv) && !op.is(ops::MatMul)) || op.operands().size() != 2) return std::nullopt;
  const auto refuse = [&](const char* reason) {
    reasons[&op] = reason;
    return std::nullopt;
  };
  const std::optional<Source> input = sourceOf(op.operand(0));
  if (!input || op.result()->elements() == 0 || op.operand(1)->elements() == 0) return std::nullopt;
  const Op* weights = op.operand(1)->producer(ops::Dequantize);
  if (!weights || !llvm::all_of(weights->operands(), std::mem_fn(&Value::constant)) ||
      !isInt(weights->operand(0)->dtype()) || bitsOf(weights->operand(0)->dtype()) > 8) {
    return refuse("its weights are not constant integers of at most 8 bits");
  }
  const bool isConv = op.is(ops::Conv);
  const Shape& shape = op.operand(1)->shape();
  if (!isConv && shape.size() != 2) return refuse("its weights are a batch of matrices");
  const int64_t axis = isConv ? 0 : 1;
  const auto scales = perChannel(*weights->operand(1)->constant(), shape, axis);
  const Tensor& zeros = *weights->operand(2)->constant();
  const auto usable = [](double scale) { return scale >= 0 && std::isfinite(scale); };
  if (!scales || !perChannel(zeros, shape, axis) || !llvm::all_of(*scales, usable)) {
    return refuse("its weights do not have one positive scale for each output channel");
  }
  Layer layer{&op,
              *input,
              centeredWeights(*weights->operand(0)->constant(), zeros),
              weights->operand(0)->name(),
              axis,
              isConv ? Window::of(op).channelAxis() : op.result()->rank() - 1};
  for (const double scale : *scales) layer.channels.push_back({scale * input->scale});
  measureChannels(layer);
  return layer;
}

// The layer's sums over x - zero, plus `bias`.
Value* sumsOf(Builder& b, const Layer& layer, std::vector<int64_t> bias) {
  Attrs attrs = layer.op->attrs();
  if (attrs.has("pads") && layer.input.zero != 0) attrs.set("pad_value", layer.input.zero);
  Builder summing = b;
  summing.origins = layer.op->origins;
  Value* weights = b.constant(layer.weights, layer.weightsName);
  Value* sums = summing.create(layer.op->def(), {layer.input.integers, weights}, attrs);
  for (auto [offset, channel] : llvm::zip(bias, layer.channels)) {
    offset -= layer.input.zero * channel.weightTotal;
  }
  const Tensor offsets = Tensor::fromInts({DType::I32, {std::ssize(bias)}}, bias);
  return biasAdd(b, sums, b.constant(offsets, "bias"), layer.resultAxis);
}

// The constant that `add` gives each channel of its operand `side`.
std::optional<std::vector<double>> biasOf(const Op& add, size_t side, int64_t axis) {
  const Value* other = add.operand(1 - side);
  const Shape& shape = add.operand(side)->shape();
  if (shape != add.result()->shape() || other->elements() > shape[axis]) return std::nullopt;
  const std::optional<Tensor> bias = evaluateConstant(other);
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!bias || !llvm::all_of(bias->doubles(), finite)) return std::nullopt;
  if (!add.is(ops::BiasAdd)) return perChannel(*bias, shape, axis);
  if (side != 0 || add.attrs().integer("axis") != axis) return std::nullopt;
  return bias->doubles();
}

// The result of each channel that no input can change.
std::vector<std::optional<int64_t>> constantResults(const Layer& layer, ArrayRef<double> bias,
                                                    const Destination& to) {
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
void clearConstantChannels(Layer& layer, std::vector<double>& bias, const Destination& to) {
  const auto results = constantResults(layer, bias, to);
  if (llvm::none_of(results, [](const auto& result) { return result.has_value(); })) return;
  std::vector<int64_t> weights = layer.weights.ints();
  for (size_t i = 0; i < weights.size(); ++i) {
    if (results[layer.channelOfWeight(i)]) weights[i] = 0;
  }
  layer.weights = Tensor::fromInts(layer.weights.type(), weights);
  for (size_t c = 0; c < results.size(); ++c) {
    if (!results[c]) continue;
    layer.channels[c] = {to.scale / 4};
    bias[c] = static_cast<double>(*results[c] - to.rescale.zero) * to.scale;
  }
}

Value* requantized(Builder& b, Layer layer, std::vector<double> bias, const Destination& to,
                   Reasons& reasons) {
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
    if (std::ldexp(std::abs(offset) + channel.reach(), rescale.shift) > kSumLimit || error > 0.75) {
      reasons[layer.op] = error > 0.75 ? "its scales are too far apart" : kOverflows;
      return nullptr;
    }
    offsets.push_back(std::llround(offset));
  }
  Value* sums = sumsOf(b, layer, offsets);
  const Tensor table = Tensor::fromInts({DType::I32, {std::ssize(multipliers)}}, multipliers);
  return b.create(ops::Requantize, {sums, b.constant(table, "multipliers")},
                  rescale.with({{"axis", layer.resultAxis}}));
}

}  // namespace

Value* lowerLayer(Builder& b, const Op& op, const Destination& to, Reasons& reasons) {
  if (std::optional<Layer> layer = matchLayer(op, reasons)) {
    return requantized(b, *layer, std::vector<double>(layer->channels.size()), to, reasons);
  }
  if (!op.is(ops::BiasAdd) && !op.is(ops::Add)) return nullptr;
  for (size_t side = 0; side < 2; ++side) {
    const Value* sums = op.operand(side);
    if (!sums->producer() || !sums->soleUser()) continue;
    const std::optional<Layer> layer = matchLayer(*sums->producer(), reasons);
    if (!layer) continue;
    if (const auto bias = biasOf(op, side, layer->resultAxis)) {
      return requantized(b, *layer, *bias, to, reasons);
    }
  }
  return nullptr;
}

Value* lowerToSums(Builder& b, const Op& op, Reasons& reasons) {
  const std::optional<Layer> layer = matchLayer(op, reasons);
  if (!layer) return nullptr;
  std::vector<double> scales;
  for (const Channel& channel : layer->channels) {
    if (channel.reach() > kSumLimit) {
      reasons[&op] = kOverflows;
      return nullptr;
    }
    scales.push_back(channel.scale);
  }
  Shape shape(op.result()->rank(), 1);
  shape[layer->resultAxis] = std::ssize(scales);
  Value* sums = sumsOf(b, *layer, std::vector<int64_t>(scales.size()));
  Value* scale = b.constant(Tensor::fromDoubles({DType::F32, shape}, scales), "scales");
  return b.create(ops::Dequantize, {sums, scale, b.scalar(DType::I32, 0)});
}

}  // namespace ingot::quantized
