#include "compiler/tflite/parts/numbers.h"

#include "compiler/arithmetic/layers.h"
#include "compiler/frontend/walk/scope.h"

namespace ingot::tflite {
namespace {

std::pair<double, double> rangeOf(StringRef activation) {
  if (activation == "NONE") return {-INFINITY, INFINITY};
  if (activation == "RELU") return {0, INFINITY};
  if (activation == "RELU6") return {0, 6};
  require(activation == "RELU_N1_TO_1", "it cannot have the fused activation ", activation);
  return {-1, 1};
}

std::string activationOf(Node& n) { return n.word("fused_activation_function", "NONE"); }

Expr converted(const OpDef& def, Expr x, const StatedTensor& stated, DType integers, Attrs attrs) {
  require(stated.scaling != nullptr, "its ", integers, " tensor has no scale");
  const auto& [scales, zeros, axis] = *stated.scaling;
  Builder& b = x.builder();
  Shape shape;
  if (scales.size() > 1) {
    require(axis < x->rank(), "its scales do not fit ", x->type());
    shape.assign(x->rank(), 1);
    shape[axis] = scales.size();
  }
  const Tensor zero = llvm::all_equal(zeros) ? Tensor::fromInts({integers, {}}, zeros[0])
                                             : Tensor::fromInts({integers, shape}, zeros);
  return x.with(b.create(def, {x, b.constant(Tensor::fromFloats(shape, scales)), b.constant(zero)},
                         std::move(attrs)));
}

}  // namespace

const StatedTensor& statedInput(const Node& n, size_t index) {
  require(n.has(index), "input ", index, " is missing");
  return n.source().stated->inputs[index];
}

const StatedTensor& statedOutput(const Node& n, size_t index) {
  require(index < n.outputCount(), "output ", index, " is missing");
  return n.source().stated->outputs[index];
}

Expr dequantized(Expr x, const StatedTensor& stated) {
  return converted(ops::Dequantize, x, stated, x->dtype(), {});
}

Expr quantizedAs(Expr real, const StatedTensor& stated, Quantizing how) {
  return converted(ops::Quantize, real, stated, stated.dtype, how.attrs());
}

Expr withStatedScale(Expr x, const StatedTensor& stated) {
  if (!stated.scaling || stated.scaling->scales.size() > 1 || bitsOf(x->dtype()) > 16 ||
      x->constant())
    return x;
  // Floats must hold every multiple of the scale well.
  const float scale = stated.scaling->scales[0];
  return scale > 1e-30F && scale < 1e30F ? quantizedAs(dequantized(x, stated), stated, {}) : x;
}

bool isQuantized(Node& n, size_t index) {
  const DType dtype = n.input(index)->dtype();
  return statedInput(n, index).scaling && (dtype == DType::I8 || dtype == DType::I16);
}

Scaled scaledOf(const StatedTensor& stated, Value* integers) {
  require(stated.scaling && stated.scaling->scales.size() == 1,
          "it needs one scale for each whole tensor");
  return {integers, stated.scaling->scales[0],
          stated.scaling->zeros[0] - (stated.dtype == DType::U8 ? 128 : 0)};
}

Scaled scaledOf(Node& n, size_t index) {
  require(isInt(n.input(index)->dtype()), "it mixes quantized inputs with ",
          n.input(index)->type());
  return scaledOf(statedInput(n, index), n.input(index));
}

DType resultTypeOf(const Node& n) {
  const DType dtype = statedOutput(n).dtype;
  return dtype == DType::U8 ? DType::I8 : dtype;
}

Destination destinationOf(Node& n) {
  const Scaled form = scaledOf(statedOutput(n));
  const DType dtype = resultTypeOf(n);
  require(isSignedInt(dtype) && bitsOf(dtype) <= 32, "it cannot give quantized ", dtype);
  const auto [low, high] = rangeOf(activationOf(n));
  return Destination{form.scale, Rescale::to(dtype, form.zero), {.tiesAway = true}}.within(low,
                                                                                           high);
}

Expr zeroOf(Node& n) {
  return n.input(0).like(isQuantized(n) ? static_cast<double>(scaledOf(n).zero) : 0);
}

Expr centered(Node& n, size_t index) {
  return n.input(index).to(DType::I32) - scaledOf(n, index).zero;
}

Expr fromSteps(Node& n, Expr steps) {
  return quantized::narrowed(steps, destinationOf(n).rescale, resultTypeOf(n));
}

// The reference starts each sum at minus the zero point.
Expr fromTotals(Node& n, Expr totals) {
  using namespace quantized;
  const int bits = sumBitsOf(DType::I8, DType::I8);
  const CommonScale common = CommonScale::of(scaledOf(n), scaledOf(n), bits);
  return fromSteps(n, multiplied(shiftedLeft(totals - scaledOf(n).zero, bits - 1),
                                 Multiplier::of(common.scale / destinationOf(n).scale)));
}

Expr mapped(Node& n, llvm::function_ref<Expr(Expr)> formula) {
  const Expr x = n.input(0);
  if (x->dtype() != DType::I8 || resultTypeOf(n) != DType::I8)
    return fromSteps(n, formula(centered(n)));
  const Tensor results = quantized::tabulated(
      -128 - scaledOf(n).zero, 256, [&](Expr each) { return fromSteps(n, formula(each)); });
  return x.with(lookup(n.b, x, tableOf(DType::I8, DType::I8, [&](int64_t byte) {
                         return results.intAt(byte + 128);
                       })));
}

Expr activation(Expr x, StringRef name) {
  if (name == "TANH") return x.apply(ops::Tanh);
  if (name == "SIGN_BIT") return (x < 0).to(x->dtype());
  const auto [low, high] = rangeOf(name);
  if (std::isinf(high)) return std::isinf(low) ? x : x.apply(ops::Relu);
  return x.clip(low, high);
}

Expr activated(Node& n, Expr y) {
  const std::string name = activationOf(n);
  rangeOf(name);
  if (name == "NONE" || isFloat(y->dtype()) || !statedOutput(n).scaling) return activation(y, name);
  const Rescale range = destinationOf(n).rescale;
  if (y->dtype() != DType::I8)
    return y.clip(static_cast<double>(range.low), static_cast<double>(range.high));
  return y.with(
      lookup(n.b, y, tableOf(DType::I8, DType::I8, [&](int64_t x) { return range.clamp(x); })));
}

}  // namespace ingot::tflite
