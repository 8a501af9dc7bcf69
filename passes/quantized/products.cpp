// Convolutions and matmuls on quantized inputs and weights.

#include <cmath>

#include "compiler/arithmetic/layers.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"
#include "passes/quantized/lowering.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"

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

struct QuantizedProduct {
  const Op* op;
  Source input;
  Weights weights;
  int64_t weightAxis, resultAxis;
  std::vector<Channel> channels = {};

  size_t channelOfWeight(int64_t index) const {
    const auto count = std::ssize(channels);
    return weightAxis == 0 ? index / (weights.integers.elements() / count) : index % count;
  }
};

// Gives the layer these scales for its weights. The weights take over a negative one's sign.
void setScales(QuantizedProduct& layer, ArrayRef<double> scales) {
  layer.channels.clear();
  for (const double scale : scales) layer.channels.push_back({std::abs(scale) * layer.input.scale});
  std::vector<int64_t> weights = layer.weights.integers.ints();
  if (llvm::any_of(scales, [](double scale) { return scale < 0; })) {
    for (auto [i, weight] : llvm::enumerate(weights)) {
      if (scales[layer.channelOfWeight(i)] < 0) weight = -weight;
    }
    layer.weights.integers = narrowestWeights(layer.weights.integers.shape(), weights);
  }
  const int64_t below = -128 - layer.input.zero, above = 127 - layer.input.zero;
  for (const auto [i, weight] : llvm::enumerate(weights)) {
    Channel& channel = layer.channels[layer.channelOfWeight(i)];
    channel.weightTotal += weight;
    channel.lowest += std::min(weight * below, weight * above);
    channel.highest += std::max(weight * below, weight * above);
  }
}

std::optional<QuantizedProduct> matchLayer(const Op& op, Reasons& reasons) {
  if ((!op.is(ops::Conv) && !op.is(ops::MatMul)) || op.operands().size() != 2) return std::nullopt;
  const std::optional<Source> input = sourceOf(op.operand(0));
  if (op.is(ops::Conv) && op.result()->rank() > 4) return std::nullopt;
  if (!input || op.result()->elements() == 0 || op.operand(1)->elements() == 0) return std::nullopt;
  const bool isConv = op.is(ops::Conv);
  const int64_t axis = isConv ? 0 : 1;
  std::optional<Weights> weights;
  if (isConv || op.operand(1)->rank() == 2) weights = weightsOf(op.operand(1), axis);
  if (!weights) {
    reasons[&op] = "it has no constant 8-bit weights with one scale for each output channel";
    return std::nullopt;
  }
  return QuantizedProduct{&op, *input, *weights, axis, *outputChannelAxis(&op)};
}

// The layer's sums over x - zero, plus `bias`.
Value* sumsOf(Builder& b, const QuantizedProduct& layer, std::vector<int64_t> bias) {
  Attrs attrs = layer.op->attrs();
  if (attrs.has(attr::pads) && layer.input.zero != 0) attrs.set(attr::padValue, layer.input.zero);
  Builder summing = b;
  summing.origins = layer.op->origins;
  Value* weights = b.constant(layer.weights.integers, layer.weights.name);
  Value* sums = summing.create(layer.op->def(), {layer.input.integers, weights}, attrs);
  for (auto [offset, channel] : llvm::zip(bias, layer.channels)) {
    offset -= layer.input.zero * channel.weightTotal;
  }
  const Tensor offsets = Tensor::fromInts({DType::I32, {std::ssize(bias)}}, bias);
  return biasAdd(b, sums, b.constant(offsets, "bias"), layer.resultAxis);
}

// The constant that `op` adds to, or multiplies into, each channel of its operand `side`.
std::optional<std::vector<double>> channelConstant(const Op& op, size_t side, int64_t axis) {
  const Value* other = op.operand(1 - side);
  const Shape& shape = op.operand(side)->shape();
  if (shape != op.result()->shape() || other->elements().most() > shape[axis].most())
    return std::nullopt;
  const std::optional<Tensor> data = evaluateConstant(other);
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!data || !llvm::all_of(data->doubles(), finite)) return std::nullopt;
  if (!op.is(ops::BiasAdd)) return perChannel(*data, shape, axis);
  if (side != 0 || op.get(attr::axis) != axis) return std::nullopt;
  return data->doubles();
}

// An op on the way from a layer, and which of its operands comes from there.
struct Follower {
  const Op* op;
  size_t side;
};

// A depthwise convolution that changes nothing, to carry a batch norm that follows no layer.
const Op* identityLayer(Builder& b, Value* real) {
  // More than 1, so that a bias has steps finer than the input's.
  constexpr double kWeight = 64;
  Shape shape(real->rank(), 1);
  shape[0] = real->dim(1);
  Value* weights = b.create(ops::Dequantize,
                            {b.constant(Tensor::filled({DType::I8, shape}, kWeight), "identity"),
                             b.scalar(DType::F32, 1 / kWeight), b.scalar(DType::I8, 0)});
  return b.create(ops::Conv, {real, weights}, {{"groups", int64_t{shape[0]}}})->producer();
}

// The layer that `last` follows through transposes, reshapes, adds and products; null if none.
const Op* traceLayer(Builder& b, const Op& last, std::vector<Follower>& steps) {
  constexpr size_t kMaxSteps = 12;
  for (const Op* op = &last; op && steps.size() < kMaxSteps;) {
    if (op->is(ops::Conv) || op->is(ops::MatMul)) return op;
    if (!op->isOneOf({&ops::Transpose, &ops::Reshape, &ops::BiasAdd, &ops::Add, &ops::Mul})) {
      break;
    }
    const size_t side = op->operands().size() == 2 && isWeight(op->operand(0));
    steps.insert(steps.begin(), {op, side});
    Value* x = op->operand(side);
    if (sourceOf(x) && (x->rank() == 3 || x->rank() == 4) && x->elements() != 0 &&
        x->dim(1).isFixed() && op->operands().size() == 2 &&
        op->operand(1 - side)->elements().most() <= x->dim(1) &&
        evaluateConstant(op->operand(1 - side))) {
      return identityLayer(b, x);
    }
    op = x->soleUser() ? x->producer() : nullptr;
  }
  return nullptr;
}

// Folds the steps' arithmetic into each channel's scale and bias.
bool foldSteps(ArrayRef<Follower> steps, int64_t axis, std::vector<double>& scales,
               std::vector<double>& bias) {
  for (const auto [op, side] : steps) {
    if (op->is(ops::Transpose)) {
      axis = inversePerm(op->get(attr::perm))[axis];
    } else if (op->is(ops::Reshape)) {
      const auto after = axisAfterReshape(op->operand(0)->shape(), axis, op->result()->shape());
      if (!after) return false;
      axis = *after;
    } else {
      const auto constants = channelConstant(*op, side, axis);
      if (!constants) return false;
      for (const auto [c, constant] : llvm::enumerate(*constants)) {
        if (op->is(ops::Mul)) scales[c] *= constant;
        bias[c] = op->is(ops::Mul) ? bias[c] * constant : bias[c] + constant;
      }
    }
  }
  return true;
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
  const Rounding rounding =
      layer.op->is(ops::Conv) ? Rounding::Twice : roundingOfDenseLayers(*to.how.arithmetic);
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

Value* alongChannels(Builder& b, const Op& layer, ArrayRef<double> scales) {
  Shape shape(layer.result()->rank(), 1);
  shape[*outputChannelAxis(&layer)] = std::ssize(scales);
  return b.constant(Tensor::fromDoubles({DType::F32, shape}, scales), "scales");
}

}  // namespace

Value* lowerLayer(Builder& b, const Op& op, const Destination& to, Reasons& reasons) {
  std::vector<Follower> steps;
  const Op* product = traceLayer(b, op, steps);
  std::optional<QuantizedProduct> layer = product ? matchLayer(*product, reasons) : std::nullopt;
  if (!layer) return nullptr;
  std::vector<double> scales = layer->weights.scales, bias(scales.size());
  if (!foldSteps(steps, layer->resultAxis, scales, bias)) return nullptr;
  setScales(*layer, scales);
  Origins passed = std::exchange(b.origins, {});
  for (const Follower& step : steps) {
    if (!movesElements(*step.op)) mergeOrigins(b.origins, step.op->origins);
  }
  mergeOrigins(b.origins, passed);
  Value* result = requantized(b, *layer, bias, to, reasons);
  for (const Follower& step : steps) {
    b.origins = step.op->origins;
    if (result && movesElements(*step.op)) result = rebuildOn(b, *step.op, result);
  }
  return result;
}

Value* lowerToSums(Builder& b, const Op& op, Reasons& reasons) {
  std::optional<QuantizedProduct> layer = matchLayer(op, reasons);
  if (!layer) return nullptr;
  setScales(*layer, layer->weights.scales);
  std::vector<double> scales;
  for (const Channel& channel : layer->channels) {
    if (channel.reach() > kSumLimit) {
      reasons[&op] = kOverflows;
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
