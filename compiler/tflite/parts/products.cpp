#include "compiler/tflite/parts/products.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/arithmetic/layers.h"
#include "compiler/ir/evaluator.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

// The bias, less what the input's zero point adds to each channel's sum.
Expr offsetsOf(const Summed& layer, DType dtype) {
  const Tensor& weights = *layer.weights->constant();
  const int64_t channels = weights.shape()[layer.weightAxis],
                run = stridesOf(weights.shape())[layer.weightAxis];
  std::vector<int64_t> offsets =
      layer.bias ? layer.bias->constant()->ints() : std::vector<int64_t>(channels);
  spendWork(weights.elements());
  for (int64_t i = 0; layer.zero != 0 && i < weights.elements(); ++i) {
    int64_t& offset = offsets[i / run % channels];
    offset = static_cast<int64_t>(static_cast<uint64_t>(offset) - layer.zero * weights.intAt(i));
  }
  return layer.x.with(
      layer.x.builder().constant(Tensor::fromInts({dtype, {channels}}, offsets), "bias"));
}

}  // namespace

Expr centeredWeights(Node& n, size_t index) {
  const Expr given = n.input(index);
  const StatedTensor& stated = statedInput(n, index);
  require(isQuantized(n, index), "its input is quantized, but its weights ", given->type(),
          " are not");
  const std::optional<Tensor> data =
      given->constant() ? std::optional(*given->constant()) : evaluateConstant(given);
  require(llvm::all_equal(stated.scaling->zeros), "its weights have a zero point for each channel");
  const int64_t zero = stated.scaling->zeros[0] - (stated.dtype == DType::U8 ? 128 : 0);
  if (!data || data->dtype() != DType::I8) return given.to(DType::I32) - zero;
  return given.with(n.b.constant(
      ingot::centeredWeights(*data, Tensor::fromInts({DType::I8, {}}, zero)), given->name()));
}

std::vector<double> channelScalesOf(Node& n, size_t index, int64_t axis) {
  const Scaling& scaling = *statedInput(n, index).scaling;
  const int64_t channels = n.input(index)->dim(axis);
  spendWork(channels);
  if (scaling.scales.size() == 1) return std::vector<double>(channels, scaling.scales[0]);
  require(scaling.axis == axis && scaling.scales.size() == channels,
          "its weights have their scales along axis ", scaling.axis, ", not ", axis);
  return {scaling.scales.begin(), scaling.scales.end()};
}

Expr sumsOf(const Summed& layer, Product product) {
  Builder& b = layer.x.builder();
  const DType dtype = layer.x->dtype() == DType::I8 ? DType::I32 : DType::I64;
  const Extent channels = layer.weights->dim(layer.weightAxis);
  if (layer.bias) {
    require(isInt(layer.bias->dtype()) && layer.bias->shape() == Shape{channels}, "the bias ",
            layer.bias->type(), " does not fit its ", channels, " channels of integers");
  }
  const bool isPlain = dtype == DType::I32 ? bitsOf(layer.weights->dtype()) <= 16
                                           : layer.weights->dtype() == DType::I8 && layer.zero == 0;
  if (isPlain && layer.weights->constant() && (!layer.bias || layer.bias->constant()))
    return layer.x.with(biasAdd(b, product(layer.x, layer.weights, layer.zero),
                                offsetsOf(layer, dtype), layer.axis));
  const Expr x = layer.x.to(dtype) - layer.zero;
  const Expr sums = product(x, layer.weights.to(dtype), 0);
  return layer.bias ? x.with(biasAdd(b, sums, cast(b, layer.bias, dtype), layer.axis)) : sums;
}

Expr denseSums(Expr x, int64_t zero, Expr weights, Value* bias) {
  require(weights->rank() == 2 && x->rank() >= 2, "cannot multiply ", x->type(), " by the weights ",
          weights->type());
  return sumsOf({x, zero, settled(permuted(weights, {1, 0}), weights), bias, 1, x->rank() - 1},
                [](Expr rows, Expr matrix, int64_t) { return times(rows, matrix); });
}

Expr stepsOf(Expr sums, int64_t axis, ArrayRef<double> scales, Rescaling how) {
  Builder& b = sums.builder();
  if (llvm::all_equal(scales)) scales = scales.take_front();
  const auto perChannel = [&](DType dtype, llvm::function_ref<double(double)> number) {
    const auto all = llvm::map_to_vector(scales, number);
    return alongAxis(reals(b, {std::ssize(all)}, all, dtype), axis, sums->rank());
  };
  const auto valueOf = [](double scale) { return Multiplier::of(scale).value; };
  const auto shiftOf = [](double scale) { return Multiplier::of(scale).shift; };
  if (how == Rescaling::Once)
    return roundedAway(sums.to(DType::F64) * perChannel(DType::F64, std::identity()))
        .clip(-0x1p30, 0x1p30)
        .to(DType::I32);
  if (how == Rescaling::Twice)
    return multiplied(sums.to(DType::I32), perChannel(DType::I32, valueOf),
                      perChannel(DType::I32, shiftOf));
  require(*llvm::max_element(scales) < 128,
          "the scale of its result is too small for those of its inputs");
  const Expr product = sums.to(DType::I64) * perChannel(DType::I64, [&](double scale) {
                         return std::min<int64_t>((valueOf(scale) + (1 << 15)) >> 16, INT16_MAX);
                       });
  const Expr halves = shiftedRight(
      product, perChannel(DType::I64, [&](double scale) { return 14 + shiftOf(scale); }));
  return shiftedRight(halves + 1, 1).to(DType::I32);
}

Expr rescaled(Node& n, Expr sums, int64_t axis, ArrayRef<double> scales, Rescaling how) {
  require(!scales.empty(), "it has no channels");
  if (sums->dtype() == DType::I32 && resultTypeOf(n) == DType::I8 && how != Rescaling::Short) {
    const Rounding rounding = how == Rescaling::Once ? Rounding::Once : Rounding::Twice;
    if (Value* bytes = requantizedSums(n.b, sums, axis, scales, destinationOf(n).rescale, rounding))
      return n.expr(bytes);
  }
  return fromSteps(n, stepsOf(sums, axis, scales, how));
}

}  // namespace ingot::tflite
