#include "compiler/onnx/parts/integer_products.h"

#include "compiler/onnx/parts/windows.h"
#include "compiler/ops/quantized.h"

namespace ingot::frontend {
namespace {

Expr asInt8(Expr x) {
  require(isByte(x->dtype()), "it takes 8-bit integers, not ", x->type());
  return x.with(recenter(x.builder(), x, DType::I8));
}

Expr centered(Expr x, Expr zero) { return x.to(DType::I32) - zero.to(DType::I32); }

// Constant weights less their zero points, in the form that the integer kernels take.
std::optional<Expr> constantWeights(Expr weights, Expr zero) {
  require(isByte(weights->dtype()) && zero->dtype() == weights->dtype() &&
              broadcastShapes(weights->shape(), zero->shape()) == weights->shape(),
          "the zero point ", zero->type(), " does not fit ", weights->type());
  if (!weights->constant() || !zero->constant()) return std::nullopt;
  return weights.with(weights.builder().constant(
      centeredWeights(*weights->constant(), *zero->constant()), weights->name()));
}

// The i32 sum of the weights over `axes`, as a constant of rank 1.
Expr totals(Expr weights, ArrayRef<int64_t> axes) {
  return settled(flattened(reduced(weights.to(DType::I32), "sum", axes)), weights);
}

}  // namespace

Expr fitted(Expr parameter, const Value* x, int64_t axis) {
  if (parameter->elements() == 1) return reshaped(parameter, {});
  if (parameter->rank() != 1) return parameter;
  return alongAxis(parameter, normalizeAxis(axis, x->rank()), x->rank());
}

Expr quantized(Expr x, Expr scale, Value* zero, Quantizing how) {
  return x.with(x.builder().create(ops::Quantize, {x.to(DType::F32), scale.to(DType::F32), zero},
                                   how.attrs()));
}

// It is made as i8, which the products take, so that the recenterings on both sides cancel.
ScaledBytes dynamicallyQuantized(Expr x) {
  Builder& b = x.builder();
  const auto extreme = [&](StringRef kind) {
    return reshaped(reduced(x, kind, iota(x->rank())), {});
  };
  const auto asUnsigned = [&](Expr y) { return y.with(recenter(b, y, DType::U8)); };
  const Expr low = extreme("min").min(x.like(0)), range = extreme("max").max(x.like(0)) - low;
  const Expr scale = range.equals(x.like(0)).select(x.like(1), range) / 255;
  const Expr zero = quantized(-low, scale, b.scalar(DType::I8, -128));
  return {asUnsigned(quantized(x, scale, zero)), scale, asUnsigned(zero)};
}

Expr integerProduct(Expr a, Expr aZero, Expr b, Expr bZero) {
  aZero = fitted(aZero, a, -2);
  bZero = fitted(bZero, b, -1);
  const auto weights = a->rank() >= 2 && b->rank() == 2 ? constantWeights(b, bZero) : std::nullopt;
  if (!weights) return times(centered(a, aZero), centered(b, bZero));
  const Expr correction = -asInt8(aZero).to(DType::I32) * totals(*weights, {0});
  return plusBias(times(asInt8(a), *weights), correction);
}

Expr integerConvolution(Node& n, Expr x, Expr zero, Expr w, Expr wZero) {
  wZero = fitted(wZero, w, 0);
  const std::optional<Expr> weights = constantWeights(w, wZero);
  if (!weights) return x.with(importConv(n, centered(x, zero), centered(w, wZero)));
  const Expr padValue = asInt8(zero);
  const Ints taps = n.inputOfRankAtLeast(1, 3)->shape().dropFront(2);
  Window window = readWindow(n, x->shape(), taps);
  const ArrayRef<int64_t> pads = window.pads;
  Value* padded = pad(n.b, asInt8(x), joinShapes({{0, 0}, pads.take_front(window.rank())}),
                      joinShapes({{0, 0}, pads.drop_front(window.rank())}), padValue);
  window.pads.assign(window.pads.size(), 0);
  Value* sums = conv(n.b, padded, *weights, window, n.positive("group", 1));
  const Expr correction = -padValue.to(DType::I32) * totals(*weights, axesFrom(1, w->rank()));
  return x.with(biasAdd(n.b, sums, correction, 1));
}

Expr scaledProduct(const ScaledBytes& a, const ScaledBytes& b) {
  const Expr sums = integerProduct(a.values, a.zero, b.values, b.zero);
  return sums.to(a.scale->dtype()) * (fitted(a.scale, a.values, -2) * b.scale);
}

}  // namespace ingot::frontend
