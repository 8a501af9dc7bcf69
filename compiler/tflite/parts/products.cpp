#include "compiler/tflite/parts/products.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/arithmetic/layers.h"
#include "compiler/arithmetic/wide_sums.h"
#include "compiler/ir/evaluator.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

// The bias, less what the input's zero point adds to each channel's sum.
Expr offsetsOf(const Summed& layer) {
  std::vector<int64_t> offsets = totalsOf(*layer.weights->constant(), layer.weightAxis);
  for (auto [c, offset] : llvm::enumerate(offsets))
    offset = wrapped(layer.bias ? layer.bias->constant()->intAt(c) : 0) - layer.zero * offset;
  return layer.x.with(layer.x.builder().constant(
      Tensor::fromInts({DType::I32, {std::ssize(offsets)}}, offsets), "bias"));
}

// The references' sums of bytes wrap around as ours do. Those of i16 have 64 bits.
bool fitsWords(const Summed& layer) {
  if (layer.x->dtype() == DType::I8) return true;
  const auto room = static_cast<double>(
      INT32_MAX - reachOf(DType::I16, layer.zero, *layer.weights->constant(), layer.weightAxis));
  const auto fits = [&](double bias) { return std::abs(bias) <= room; };
  return fits(0) && (!layer.bias || llvm::all_of(layer.bias->constant()->doubles(), fits));
}

// Of 15 bits.
Multiplier shortMultiplier(double scale) {
  const Multiplier by = Multiplier::of(scale);
  return {std::min<int64_t>((by.value + (1 << 15)) >> 16, INT16_MAX) << 16, by.shift};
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
  const bool isPlain = bitsOf(layer.weights->dtype()) <= (dtype == DType::I32 ? 16 : 8) &&
                       layer.weights->constant() && (!layer.bias || layer.bias->constant());
  const auto summed = [&](Value* x, Value* weights) -> Value* {
    return product({b, x}, {b, weights}, layer.zero);
  };
  if (isPlain && fitsWords(layer))
    return {b, biasAdd(b, summed(layer.x, layer.weights), offsetsOf(layer), layer.axis)};
  Value* sums = isPlain ? sumsInParts(b, layer.x, layer.zero, layer.weights,
                                      {layer.weightAxis, layer.axis}, summed)
                        : nullptr;
  if (!sums) sums = product(layer.x.to(dtype) - layer.zero, layer.weights.to(dtype), 0);
  return {b, layer.bias ? biasAdd(b, sums, cast(b, layer.bias, dtype), layer.axis) : sums};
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
                         return shortMultiplier(scale).value >> 16;
                       });
  const Expr halves = shiftedRight(
      product, perChannel(DType::I64, [&](double scale) { return 14 + shiftOf(scale); }));
  return shiftedRight(halves + 1, 1).to(DType::I32);
}

Expr rescaled(Node& n, Expr sums, int64_t axis, ArrayRef<double> scales, Rescaling how) {
  require(!scales.empty(), "it has no channels");
  const Rescale to = destinationOf(n).rescale;
  const bool isNarrow = sums->dtype() == DType::I32 && isQuantizedType(to.dtype);
  if (isNarrow && how == Rescaling::Short && *llvm::max_element(scales) < 0.49)
    return n.expr(requantizedSums(n.b, sums, axis, llvm::map_to_vector(scales, shortMultiplier), to,
                                  Rounding::Once));
  // For i16, hardly any multiplier rounds as doubles do.
  if (isNarrow && (how == Rescaling::Twice || (how == Rescaling::Once && to.dtype == DType::I8))) {
    const Rounding rounding = how == Rescaling::Once ? Rounding::Once : Rounding::Twice;
    if (Value* y = requantizedSums(n.b, sums, axis, scales, to, rounding)) return n.expr(y);
  }
  return fromSteps(n, stepsOf(sums, axis, scales, how));
}

}  // namespace ingot::tflite
