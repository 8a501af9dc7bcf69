// The quantized operators. Most become dequantize, their float operator and quantize, which is what
// they mean; `lower-quantized` then treats them and QDQ models alike.

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/integer_products.h"
#include "compiler/onnx/parts/windows.h"
#include "compiler/ops/quantized.h"

namespace ingot::frontend {
namespace {

Expr zeroPoint(Node& n, size_t index, DType otherwise) {
  return n.has(index) ? n.input(index) : n.expr(n.b.scalar(otherwise, 0));
}

Quantizing quantizingOf(const Node& n) {
  const Arithmetic asked = n.arithmetic();
  return {asked != Arithmetic::Onnx, asked};
}

Expr dequantized(Expr x, Expr scale, Value* zero) {
  return x.with(x.builder().create(ops::Dequantize, {x, scale.to(DType::F32), zero}));
}

// Input `index`, with its scale and zero point in the two that follow.
Expr realInput(Node& n, size_t index, int64_t axis = 1) {
  const Expr x = n.input(index);
  return dequantized(x, fitted(n.input(index + 1), x, axis),
                     fitted(zeroPoint(n, index + 2, x->dtype()), x, axis));
}

Expr quantizedOutput(Node& n, Expr y, size_t scale, DType otherwise) {
  return quantized(y, fitted(n.input(scale), y, 1),
                   fitted(zeroPoint(n, scale + 1, otherwise), y, 1), quantizingOf(n));
}

// Applies `convert` to QuantizeLinear's or DequantizeLinear's inputs, with blocks as an axis.
Expr withQuantization(Node& n, Expr zero, llvm::function_ref<Expr(Expr, Expr, Expr)> convert) {
  const Expr x = n.input(0), scale = n.input(1);
  const int64_t block = n.integer("block_size", 0), stated = n.integer("axis", 1);
  require(block >= 0 && block <= kMaxElements, "its block_size cannot be ", block);
  if (block == 0 || scale->elements() == 1) {
    require(scale->elements() == 1 || scale->rank() == 1, "its scale ", scale->type(),
            " needs a block_size");
    return convert(x, fitted(scale, x, stated), fitted(zero, x, stated));
  }
  const int64_t axis = normalizeAxis(stated, x->rank()), size = x->dim(axis);
  Shape blocks = x->shape();
  blocks[axis] = divideUp(size, block);
  require(scale->shape() == blocks && (zero->elements() == 1 || zero->shape() == blocks),
          "its scale and zero point must have the shape ", bracketed(blocks));
  Ints after(x->rank(), 0);
  after[axis] = blocks[axis] * block - size;
  const Expr padded = x.with(pad(n.b, x, Ints(x->rank(), 0), after, x.like(0)));
  blocks.insert(blocks.begin() + axis + 1, block);
  const Expr y = convert(reshaped(padded, blocks), withAxis(scale, axis + 1),
                         zero->elements() == 1 ? reshaped(zero, {}) : withAxis(zero, axis + 1));
  return sliced(reshaped(y, padded->shape()), axis, 0, size);
}

Expr quantizeLinear(Node& n) {
  const DType to = typeAttr(n, "output_dtype", n.has(2) ? n.input(2)->dtype() : DType::U8);
  const DType precision = typeAttr(n, "precision", n.input(1)->dtype());
  const Expr zeros = zeroPoint(n, 2, to);
  require(zeros->dtype() == to, "its output_dtype is not its zero point's type");
  n.ignore("saturate");
  return withQuantization(n, zeros, [&](Expr x, Expr scale, Expr zero) {
    const bool half = precision == DType::F16 || precision == DType::BF16;
    if (isInt(to) && !half) return quantized(x, scale, zero, quantizingOf(n));
    const DType working = half ? precision : DType::F32;
    const Expr steps = (x.to(working) / scale.to(working)).to(DType::F32);
    if (isInt(to)) return quantized(steps, steps.like(1), zero, quantizingOf(n));
    return converted(n, zero->splat() == 0.0 ? steps : steps + zero.to(DType::F32), to);
  });
}

Expr dequantizeLinear(Node& n) {
  const DType scales = n.input(1)->dtype();
  const DType to = typeAttr(n, "output_dtype", scales == DType::F8E8M0 ? DType::F32 : scales);
  return withQuantization(n, zeroPoint(n, 2, n.input(0)->dtype()), dequantized).to(to);
}

Items dynamicQuantizeLinear(Node& n) {
  const ScaledBytes y = dynamicallyQuantized(n.input(0));
  return {y.values, y.scale, y.zero};
}

Expr matMulInteger(Node& n) {
  const Expr a = n.inputOfRankAtLeast(0, 1), b = n.inputOfRankAtLeast(1, 1);
  return integerProduct(a, zeroPoint(n, 2, a->dtype()), b, zeroPoint(n, 3, b->dtype()));
}

Expr convInteger(Node& n) {
  const Expr x = n.input(0), w = n.input(1);
  return integerConvolution(n, x, n.has(2) ? n.scalarInput(2) : x.like(0), w,
                            zeroPoint(n, 3, w->dtype()));
}

// The i32 bias of a layer, whose scale is its input's times its weights'.
Expr realBias(Expr bias, Expr inputScale, Expr weightScale) {
  const Expr scale = flattened(inputScale).to(DType::F32) * flattened(weightScale).to(DType::F32);
  const Shape shape = broadcastShapes(bias->shape(), scale->shape());
  const Expr whole = broadcastTo(bias, shape);
  return dequantized(whole, fitted(scale, whole, -1), bias.like(0));
}

// Applies `compute` to input 0 as real numbers, channels first whatever `channels_last` says.
Expr overImage(Node& n, size_t outputScale, llvm::function_ref<Value*(Expr)> compute) {
  const Expr x = realInput(n, 0);
  const int64_t rank = n.inputOfRankAtLeast(0, 3)->rank();
  const Ints perm = n.flag("channels_last") ? channelsLastPerm(rank) : iota(rank);
  const Expr y = x.with(compute(permuted(x, inversePerm(perm))));
  return permuted(quantizedOutput(n, y, outputScale, n.input(0)->dtype()), perm);
}

Expr qLinearConv(Node& n) {
  return overImage(n, 6, [&](Expr x) {
    Value* y = importConv(n, x, realInput(n, 3, 0));
    return n.has(8) ? biasAdd(n.b, y, realBias(n.input(8, 1), n.input(1), n.input(4)), 1) : y;
  });
}

Expr qLinearMatMul(Node& n) {
  return quantizedOutput(n, times(realInput(n, 0, -2), realInput(n, 3, -1)), 6, DType::U8);
}

Expr qGemm(Node& n) {
  const auto matrix = [&](size_t index, StringRef flag, int64_t axis) {
    const Expr x = permuted(n.input(index, 2), n.flag(flag) ? Ints{1, 0} : Ints{0, 1});
    const Expr scale = n.input(index + 1) * (index == 0 ? n.real("alpha", 1) : 1);
    return dequantized(x, fitted(scale, x, axis),
                       fitted(zeroPoint(n, index + 2, x->dtype()), x, axis));
  };
  const Expr a = matrix(0, "transA", 0);
  Expr y = times(a, matrix(3, "transB", 1));
  if (n.has(6)) y = plusBias(y, realBias(n.input(6), n.input(1) * n.real("alpha", 1), n.input(4)));
  return n.has(7) ? quantizedOutput(n, y, 7, n.input(0)->dtype()) : y;
}

// The float result of ONNX Runtime's fused products; the weights are input 1.
Expr realProduct(Node& n, const ScaledBytes& a, size_t scale, size_t zero) {
  const Expr b = n.inputOfRankAtLeast(1, 2);
  const Expr y = scaledProduct(a, {b, n.input(scale), zeroPoint(n, zero, b->dtype())});
  return n.has(zero + 1) ? plusBias(y, n.input(zero + 1)) : y;
}

Expr matMulIntegerToFloat(Node& n) {
  return realProduct(n, {n.input(0), n.input(2), zeroPoint(n, 4, n.input(0)->dtype())}, 3, 5);
}

Operator quantizedUnary(const char* name, const char* attrs, Expr (*function)(Node&, Expr)) {
  const auto import = [=](Node& n) {
    return quantizedOutput(n, function(n, realInput(n, 0)), 3, n.input(0)->dtype());
  };
  return {name, 4, 5, attrs, import, kMicrosoftDomain};
}

Operator quantizedBinary(const char* name, const OpDef& def) {
  const auto import = [&def](Node& n) {
    const Expr a = realInput(n, 0);
    return quantizedOutput(n, a.apply(def, realInput(n, 3)), 6, n.input(0)->dtype());
  };
  return {name, 7, 8, "", import, kMicrosoftDomain};
}

Expr softmax(Node& n, Expr x) {
  const int64_t axis = n.axis(x->rank(), -1);
  if (n.integer("opset") >= 13) return softmaxed(x, axis);
  return reshaped(softmaxed(asMatrix(x, axis), 1), x->shape());
}

Expr reduceMean(Node& n, Expr x) {
  const Ints axes = normalizeAxes(n.ints("axes", iota(x->rank())), x->rank());
  const Expr y = reduced(x, "mean", axes);
  return n.flag("keepdims", true) ? y : withoutAxes(y, axes);
}

Expr qLinearConcat(Node& n) {
  std::vector<Expr> parts;
  for (size_t i = 2; i < n.inputCount(); i += 3) parts.push_back(realInput(n, i));
  return quantizedOutput(n, concatenated(parts, n.axis(parts[0]->rank())), 0, DType::U8);
}

Expr qLinearWhere(Node& n) {
  const Expr then = realInput(n, 1);
  return quantizedOutput(n, n.input(0).select(then, realInput(n, 4)), 7, n.input(1)->dtype());
}

Expr qLinearAveragePool(Node& n) {
  return overImage(n, 3, [&](Expr x) { return importPool(n, x, "average"); });
}

Expr qLinearGlobalAveragePool(Node& n) {
  return overImage(n, 3, [](Expr x) { return reduced(x, "mean", axesFrom(2, x->rank())); });
}

}  // namespace

Operators quantizationOperators() {
  return {
      {"ConvInteger", 2, 4, INGOT_WINDOW_ATTRS " group", convInteger},
      {"DequantizeLinear", 2, 3, "axis block_size output_dtype", dequantizeLinear},
      {"DynamicQuantizeLinear", 1, 1, "", dynamicQuantizeLinear},
      {"MatMulInteger", 2, 4, "", matMulInteger},
      {"QLinearConv", 8, 9, INGOT_WINDOW_ATTRS " group", qLinearConv},
      {"QLinearMatMul", 8, 8, "", qLinearMatMul},
      {"QuantizeLinear", 2, 3, "axis block_size output_dtype precision saturate", quantizeLinear},

      {"DequantizeLinear", 2, 3, "axis", dequantizeLinear, kMicrosoftDomain},
      {"DynamicQuantizeMatMul", 3, 5, "",
       [](Node& n) { return realProduct(n, dynamicallyQuantized(n.input(0)), 2, 3); },
       kMicrosoftDomain},
      {"MatMulIntegerToFloat", 4, 7, "", matMulIntegerToFloat, kMicrosoftDomain},
      {"QGemm", 6, 9, "alpha transA transB", qGemm, kMicrosoftDomain},
      {"QLinearAveragePool", 4, 5, INGOT_WINDOW_ATTRS " ceil_mode channels_last count_include_pad",
       qLinearAveragePool, kMicrosoftDomain},
      {"QLinearConcat", 5, kAnyCount, "axis", qLinearConcat, kMicrosoftDomain},
      {"QLinearConv", 8, 9, INGOT_WINDOW_ATTRS " channels_last group", qLinearConv,
       kMicrosoftDomain},
      {"QLinearGlobalAveragePool", 5, 5, "channels_last", qLinearGlobalAveragePool,
       kMicrosoftDomain},
      {"QLinearWhere", 9, 9, "", qLinearWhere, kMicrosoftDomain},
      {"QuantizeLinear", 2, 3, "axis", quantizeLinear, kMicrosoftDomain},
      quantizedBinary("QLinearAdd", ops::Add),
      quantizedBinary("QLinearMul", ops::Mul),
      quantizedUnary(
          "QLinearLeakyRelu", "alpha",
          [](Node& n, Expr x) { return x.apply(ops::PRelu, x.like(n.real("alpha", 0.01))); }),
      quantizedUnary("QLinearReduceMean", "axes keepdims", reduceMean),
      quantizedUnary("QLinearSigmoid", "", [](Node&, Expr x) { return x.apply(ops::Sigmoid); }),
      quantizedUnary("QLinearSoftmax", "axis opset", softmax),
  };
}

}  // namespace ingot::frontend
