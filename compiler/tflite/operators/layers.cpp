// Convolutions and matrix products.
#include "compiler/arithmetic/layers.h"
#include "compiler/frontend/indices.h"
#include "compiler/frontend/transposed_conv.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/tflite/parts/products.h"
#include "compiler/tflite/parts/windows.h"

namespace ingot::tflite {
namespace {

struct LayerInputs {
  size_t x, weights, bias;
  int64_t channelAxis;  // Of the weights, as the file has them.
};

Expr rearranged(Expr weights, ArrayRef<int64_t> perm) {
  return settled(permuted(weights, perm), weights);
}

Value* biasOf(Node& n, size_t index) {
  return n.has(index) ? flattened(n.input(index)) : n.expr(nullptr);
}

Expr withBias(Node& n, Expr y, size_t index) {
  return activated(n, n.has(index) ? y.with(biasAdd(n.b, y, biasOf(n, index), y->rank() - 1)) : y);
}

// What a step of each channel's sum is worth in steps of the result.
std::vector<double> scalesOfSums(Node& n, const LayerInputs& at) {
  std::vector<double> scales = channelScalesOf(n, at.weights, at.channelAxis);
  const double in = scaledOf(n, at.x).scale, out = destinationOf(n).scale;
  for (double& scale : scales) scale = in * scale / out;
  return scales;
}

Rescaling rescalingOf(Node& n, const LayerInputs& at) {
  const bool hasNarrowSums = n.has(at.bias) ? n.input(at.bias)->dtype() == DType::I32
                                            : n.word("quantized_bias_type", "") == "INT32";
  return n.input(at.x)->dtype() == DType::I8 || hasNarrowSums ? Rescaling::Twice : Rescaling::Short;
}

// `weights` are centered, and in the order of ops::Conv.
Expr quantizedConv(Node& n, const LayerInputs& at, Expr x, Expr weights, const Window& window,
                   int64_t groups) {
  // A transposed convolution has several rounds of its channels.
  const std::vector<double> once = scalesOfSums(n, at);
  require(!once.empty(), "it has no channels");
  const int64_t rounds = weights->dim(0) / std::ssize(once);
  std::vector<double> scales;
  for (int64_t i = 0; i < rounds; ++i) llvm::append_range(scales, once);
  Value* bias = biasOf(n, at.bias);
  if (bias) bias = settled(tiled(n.expr(bias), {rounds}), bias);
  const auto convolve = [&](Expr input, Expr taps, int64_t padding) {
    Attrs attrs = window.attrs();
    if (groups != 1) attrs.set(attr::groups, groups);
    if (padding != 0 && attrs.has(attr::pads)) attrs.set(attr::padValue, padding);
    return n.expr(n.b.create(ops::Conv, {input, taps}, attrs));
  };
  const Expr sums =
      sumsOf({x, scaledOf(n, at.x).zero, weights, bias, 0, window.channelAxis()}, convolve);
  return rescaled(n, sums, window.channelAxis(), scales, rescalingOf(n, at));
}

// `order` brings the weights into that of ops::Conv.
Expr convolution(Node& n, const Ints& order) {
  const int64_t rank = std::ssize(order);
  const Expr x = n.input(0, rank), given = n.input(1, rank);
  const Expr weights = rearranged(isQuantized(n) ? centeredWeights(n, 1) : given, order);
  const Window window = windowOf(n, x->shape(), weights->shape().dropFront(2));
  require(weights->dim(1) > 0, "its weights ", given->type(), " are empty");
  const int64_t groups = x->dim(-1) / weights->dim(1);
  if (isQuantized(n)) return quantizedConv(n, {0, 1, 2, order[0]}, x, weights, window, groups);
  return withBias(n, n.expr(conv(n.b, x, weights, window, groups)), 2);
}

// Its inputs are the result's shape, the weights, the image and the bias.
Expr transposedConvolution(Node& n, const Ints& order) {
  const int64_t rank = std::ssize(order);
  const LayerInputs at{2, 1, 3, order[1]};
  const bool isScaled = isQuantized(n, at.x);
  Expr x = permuted(n.input(at.x, rank), inversePerm(channelsLastPerm(rank)));
  const Expr given = n.input(at.weights, rank);
  const Expr weights = rearranged(isScaled ? centeredWeights(n, at.weights) : given, order);
  // A shape that comes at run time must be the one that the file states.
  const bool isStated = !knownValue(n.input(0), n.scope().session()) &&
                        n.input(0, 1)->dim(0) == rank && statedOutput(n).shape.size() == rank;
  const Shape result = isStated ? statedOutput(n).shape : n.constantInts(0);
  if (isStated) {
    const Expr agrees =
        n.input(0).to(DType::I64).equals(integers(n.b, {rank}, statedOutput(n).shape));
    x = guarded(x, reshaped(reduced(agrees, "min", {0}), {}));
  }
  require(checkedProduct(result) > 0 && weights->elements() > 0 && x->elements() != 0 &&
              weights->dim(0) == x->dim(1),
          "its weights ", given->type(), " do not fit its input, or its result is empty");
  // The padding is that of the convolution which this one reverses.
  Window window = windowOf(n, result, weights->shape().dropFront(2));
  TransposedConv layer{x, weights, isScaled ? nullptr : biasOf(n, at.bias), 1, window, {}};
  layer.window.channelsLast = false;
  for (int64_t i = 0; i < window.rank(); ++i)
    layer.crops.push_back({window.pads[i], result[i + 1]});
  if (isScaled) {
    layer.convolve = [&](Expr input, Expr taps, const Window& plain) {
      return quantizedConv(n, at, input, taps, plain, 1);
    };
  }
  const Expr y = permuted(layer.build(/*isFinite=*/isScaled || statedInput(n, at.x).scaling),
                          channelsLastPerm(rank));
  return isScaled ? y : activated(n, y);
}

Expr fullyConnected(Node& n) {
  require(n.integer("weights_format", 0) == 0, "its weights are shuffled for one old kernel");
  const Expr given = n.input(0), weights = n.input(1, 2);
  const Expr x = reshapedToFit(given, {-1, weights->dim(1)});
  Shape shape{x->dim(0), weights->dim(0)};
  if (n.flag("keep_num_dims") && given->rank() > 0)
    shape = joinShapes({given->shape().dropBack(), {weights->dim(0)}});
  // With its rows as they are, it stays beside the ops around it.
  const Expr rows = shape.size() > 2 && given->dim(-1) == weights->dim(1) ? given : x;
  if (!isQuantized(n))
    return reshapedToFit(withBias(n, times(rows, rearranged(weights, {1, 0})), 2), shape);
  const LayerInputs at{0, 1, 2, 0};
  const Expr sums = denseSums(rows, scaledOf(n).zero, centeredWeights(n, 1), biasOf(n, 2));
  const bool inDoubles = n.arithmetic() == Arithmetic::TfLite && weights->dtype() == DType::I8;
  return reshapedToFit(rescaled(n, sums, sums->rank() - 1, scalesOfSums(n, at),
                                inDoubles ? Rescaling::Once : rescalingOf(n, at)),
                       shape);
}

Expr swappedIf(bool wanted, Expr x) {
  return wanted ? settled(movedAxis(x, x->rank() - 2, x->rank() - 1), x) : x;
}

Expr batchMatMul(Node& n) {
  const Expr left = swappedIf(n.flag("adj_x"), n.inputOfRankAtLeast(0, 2)),
             given = n.inputOfRankAtLeast(1, 2);
  const bool hasOneBatch = left->shape().dropBack(2) == given->shape().dropBack(2) &&
                           left->type().isFixed() && given->type().isFixed();
  if (left->dtype() == DType::I8 && isQuantized(n) && !given->constant() && hasOneBatch &&
      left->elements() * given->elements() != 0) {
    const Scaled other = scaledOf(statedInput(n, 1), swappedIf(n.flag("adj_y"), given));
    return n.expr(
        quantized::scaledMatMul(n.b, scaledOf(statedInput(n, 0), left), other, destinationOf(n)));
  }
  Expr right = swappedIf(n.flag("adj_y"), isQuantized(n) ? centeredWeights(n, 1) : given);
  if (!isQuantized(n)) return times(left, right);
  const int64_t axis = std::max(left->rank(), right->rank()) - 1;
  if (left->rank() >= right->rank() && product(right->shape().dropBack(2)) == 1)
    right = reshaped(right, right->shape().takeBack(2));
  if (right->rank() > 2) right = right.to(DType::I32);
  const Expr sums = sumsOf({left, scaledOf(n).zero, right, nullptr, right->rank() - 1, axis},
                           [](Expr a, Expr b, int64_t) { return times(a, b); });
  const LayerInputs at{0, 1, 2, given->rank() - (n.flag("adj_y") ? 2 : 1)};
  return rescaled(n, sums, axis, scalesOfSums(n, at), rescalingOf(n, at));
}

}  // namespace

Builtins layerOperators() {
  return {
      {"BATCH_MATMUL", 2, 2, batchMatMul},
      {"CONV_2D", 2, 3, [](Node& n) { return convolution(n, {0, 3, 1, 2}); }},
      {"CONV_3D", 2, 3, [](Node& n) { return convolution(n, {4, 3, 0, 1, 2}); }},
      {"CONV_3D_TRANSPOSE", 3, 4,
       [](Node& n) { return transposedConvolution(n, {4, 3, 0, 1, 2}); }},
      {"DEPTHWISE_CONV_2D", 2, 3, [](Node& n) { return convolution(n, {3, 0, 1, 2}); }},
      {"FULLY_CONNECTED", 2, 3, fullyConnected},
      {"TRANSPOSE_CONV", 3, 4, [](Node& n) { return transposedConvolution(n, {3, 0, 1, 2}); }},
  };
}

}  // namespace ingot::tflite
