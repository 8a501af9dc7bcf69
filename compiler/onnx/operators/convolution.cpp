// Convolution, and its transpose.

#include "compiler/frontend/transposed_conv.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/windows.h"
#include "compiler/ops/quantized.h"

namespace ingot::frontend {
namespace {

Value* convolution(Node& n) {
  Value* y = importConv(n, n.input(0), n.input(1));
  return n.has(2) ? biasAdd(n.b, y, n.input(2, 1), 1) : y;
}

std::vector<Crop> cropsOf(Node& n, const Window& window, const Shape& input) {
  const int64_t rank = window.rank();
  const Ints extra = n.ints("output_padding", Ints(rank, 0));
  const Ints shape = n.ints("output_shape", {});
  const std::string mode = n.word("auto_pad", "");
  require(
      extra.size() == rank && (shape.empty() || shape.size() == rank || shape.size() == rank + 2),
      "its output_padding or output_shape does not have ", counted(rank, "number"));
  checkedProduct(extra);
  checkedProduct(shape);
  std::vector<Crop> crops;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t stride = window.strides[i];
    const Extent whole = (input[i] - 1) * stride + window.span(i) + extra[i];
    int64_t crop = window.pads[i];
    Extent size = whole - crop - window.pads[i + rank];
    if (!shape.empty() || StringRef(mode).starts_with("SAME")) {
      size = shape.empty() ? input[i] * stride : Extent(shape[shape.size() - rank + i]);
      const int64_t total = std::max<int64_t>(whole - size, 0);
      crop = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    crops.push_back({crop, size});
  }
  return crops;
}

// Whether its elements all come from integers, perhaps moved about.
bool isQuantized(const Value* x, int steps = 6) {
  using namespace ops;
  const Op* op = x->producer();
  if (!op || op->is(Dequantize)) return op != nullptr;
  return steps > 0 && op->isOneOf({&Reshape, &Transpose, &Slice, &Concat, &Relu}) &&
         llvm::all_of(op->operands(), [&](const Value* y) { return isQuantized(y, steps - 1); });
}

Value* transposedConvolution(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 3), weights = n.input(1, x->rank());
  const int64_t groups = n.positive("group", 1), rank = x->rank() - 2;
  require(weights->dim(0) == x->dim(1) && x->dim(1) % groups == 0, "its weights ", weights->type(),
          " do not fit its input ", x->type(), " in ", counted(groups, "group"));
  const Window window = explicitWindow(n, rank, weights->shape().dropFront(2));
  const TransposedConv layer{x,      weights, n.has(2) ? n.input(2, 1) : n.expr(nullptr),
                             groups, window,  cropsOf(n, window, window.spatialOf(x->shape()))};
  // Quantized data is finite.
  const bool isFinite = !layer.needsZeroTaps() || isQuantized(x) ||
                        keepsFault(n, "makes NaN of the neighbours of an infinite result");
  return layer.build(isFinite);
}

// A depthwise convolution over time that carries its last inputs from call to call.
Items causalConvolution(Node& n) {
  const Expr x = n.input(0, 3), weights = n.input(1, 3);
  const int64_t history = weights->dim(2) - 1;
  const Expr past =
      n.has(3) ? n.input(3, 3) : filled(n.b, {x->dtype(), {x->dim(0), x->dim(1), history}}, 0);
  const Expr all = concatenated({past, x}, 2);
  Expr y = x.with(conv(n.b, all, weights, {{}, {1}, {1}, {0, 0}}, x->dim(1)));
  if (n.has(2)) y = y.with(biasAdd(n.b, y, n.input(2, 1), 1));
  if (n.word("activation", "none") != "none") y = y.apply(ops::Silu);
  return {y, sliced(all, 2, all->dim(2) - history, history)};
}

}  // namespace

Operators convolutionOperators() {
  return {
      {"CausalConvWithState", 2, 4, "activation=none|silu|swish", causalConvolution},
      {"Conv", 2, 3, INGOT_WINDOW_ATTRS " group", convolution},
      {"ConvTranspose", 2, 3, INGOT_WINDOW_ATTRS " group output_padding output_shape",
       transposedConvolution},
  };
}

}  // namespace ingot::frontend
