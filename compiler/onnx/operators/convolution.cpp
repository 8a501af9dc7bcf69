// Convolution, and its transpose as an ordinary one.

#include "compiler/onnx/building.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/windows.h"

namespace ingot::frontend {
namespace {

Value* convolution(Node& n) {
  Value* y = importConv(n, n.input(0), n.input(1));
  return n.has(2) ? biasAdd(n.b, y, n.input(2, 1), 1) : y;
}

// One spatial axis of a transposed convolution. Place `q * stride + phase` of the uncropped result
// is an ordinary convolution at q, with those taps of the kernel that fall on that phase.
struct PhasedAxis {
  int64_t stride, crop, size;
  int64_t taps, dilation;  // Of the ordinary convolution.

  int64_t firstPosition() const { return crop / stride; }
  int64_t lastPosition() const { return (crop + size - 1) / stride; }
};

std::vector<PhasedAxis> phasedAxes(Node& n, const Window& window, ArrayRef<int64_t> input) {
  const int64_t rank = window.rank();
  const Ints extra = n.ints("output_padding", Ints(rank, 0));
  const Ints shape = n.ints("output_shape", {});
  const std::string mode = n.word("auto_pad", "");
  require(
      extra.size() == rank && (shape.empty() || shape.size() == rank || shape.size() == rank + 2),
      "its output_padding or output_shape does not have ", counted(rank, "number"));
  checkedProduct(extra);
  checkedProduct(shape);
  std::vector<PhasedAxis> axes;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t stride = window.strides[i];
    const int64_t whole = (input[i] - 1) * stride + window.span(i) + extra[i];
    int64_t crop = window.pads[i], size = whole - crop - window.pads[i + rank];
    if (!shape.empty() || StringRef(mode).starts_with("SAME")) {
      size = shape.empty() ? input[i] * stride : shape[shape.size() - rank + i];
      const int64_t total = std::max<int64_t>(whole - size, 0);
      crop = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    require(size > 0 && size <= kMaxElements, "its result would have an axis of size ", size);
    const bool keepsDilation = window.dilations[i] % stride == 0;
    axes.push_back({stride, crop, size,
                    keepsDilation ? window.taps[i] : divideUp(window.span(i), stride),
                    keepsDilation ? window.dilations[i] / stride : 1});
  }
  return axes;
}

// Turns a kernel axis into [phase, tap], reversed, with zeros where a phase has no tap.
Expr phasedTaps(Expr weights, int64_t axis, const PhasedAxis& phased, int64_t dilation) {
  const int64_t count = weights->dim(axis);
  checkedProduct({phased.stride, phased.taps}, kMaxTableElements);
  std::vector<int64_t> sources;
  for (int64_t phase = 0; phase < phased.stride; ++phase) {
    for (int64_t tap = phased.taps - 1; tap >= 0; --tap) {
      const int64_t place = tap * phased.dilation * phased.stride + phase;
      sources.push_back(place % dilation == 0 ? std::min(place / dilation, count) : count);
    }
  }
  Builder& b = weights.builder();
  Ints none(weights->rank(), 0), after = none;
  after[axis] = llvm::is_contained(sources, count);
  return gathered(weights.with(pad(b, weights, none, after, weights.like(0))),
                  integers(b, {phased.stride, phased.taps}, sources), axis);
}

// The result's channels are ordered (phase, channel) with one group, and else (channel, phase).
Expr phasedWeights(Expr source, int64_t groups, const Window& window, ArrayRef<PhasedAxis> axes) {
  const int64_t inputs = source->dim(0) / groups;
  Expr weights = reshaped(source, joinShapes({{groups, inputs, source->dim(1)}, window.taps}));
  Ints phases, taps;
  Shape shape = {groups * source->dim(1), inputs};
  for (const auto [i, axis] : llvm::enumerate(axes)) {
    phases.push_back(3 + 2 * i);
    taps.push_back(4 + 2 * i);
    weights = phasedTaps(weights, phases.back(), axis, window.dilations[i]);
    shape[0] *= axis.stride;
    shape.push_back(axis.taps);
  }
  const Ints perm =
      groups == 1 ? joinShapes({phases, {0, 2, 1}, taps}) : joinShapes({{0, 2}, phases, {1}, taps});
  return settled(reshaped(permuted(weights, perm), shape), source);
}

Expr convolvePhases(Expr x, Expr weights, int64_t groups, ArrayRef<PhasedAxis> axes) {
  const int64_t rank = std::ssize(axes);
  Window window{{}, Ints(rank, 1), {}, Ints(2 * rank, 0)};
  for (const auto [i, axis] : llvm::enumerate(axes)) {
    window.taps.push_back(axis.taps);
    window.dilations.push_back(axis.dilation);
    const int64_t first = axis.firstPosition() - (window.span(i) - 1);
    const int64_t end = axis.lastPosition() + 1, size = x->dim(i + 2);
    require(first < size, "its pads crop all of the result");
    window.pads[i] = std::max<int64_t>(-first, 0);
    window.pads[i + rank] = std::max<int64_t>(end - size, 0);
    const int64_t start = std::max<int64_t>(first, 0);
    x = sliced(x, i + 2, start, std::min(end, size) - start);
  }
  return x.with(conv(x.builder(), x, weights, window, groups));
}

// Moves the phases from the channels into the spatial axes.
Expr spreadPhases(Expr y, ArrayRef<int64_t> strides, bool phasesFirst) {
  const int64_t rank = std::ssize(strides), channels = y->dim(1) / product(strides);
  if (product(strides) == 1) return y;
  if (rank == 2 && strides[0] == strides[1]) {
    const std::string mode = phasesFirst ? "dcr" : "crd";
    return y.with(
        y.builder().create(ops::DepthToSpace, {y}, {{"block", strides[0]}, {"mode", mode}}));
  }
  const ArrayRef<int64_t> space = ArrayRef(y->shape()).drop_front(2);
  const Shape split = phasesFirst ? joinShapes({{y->dim(0)}, strides, {channels}, space})
                                  : joinShapes({{y->dim(0), channels}, strides, space});
  Ints perm = {0, phasesFirst ? rank + 1 : 1};
  Shape joined = {y->dim(0), channels};
  for (int64_t i = 0; i < rank; ++i) {
    perm.append({rank + 2 + i, i + (phasesFirst ? 1 : 2)});
    joined.push_back(space[i] * strides[i]);
  }
  return reshaped(permuted(reshaped(y, split), perm), joined);
}

Value* transposedConvolution(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 3), weights = n.input(1, x->rank());
  const int64_t groups = n.positive("group", 1), rank = x->rank() - 2;
  require(weights->dim(0) == x->dim(1) && x->dim(1) % groups == 0, "its weights ", weights->type(),
          " do not fit its input ", x->type(), " in ", counted(groups, "group"));
  const Window window = explicitWindow(n, rank, ArrayRef(weights->shape()).drop_front(2));
  const auto axes = phasedAxes(n, window, window.spatialOf(x->shape()));
  const int64_t phases = checkedProduct(window.strides, kMaxTableElements);
  Expr y = convolvePhases(x, phasedWeights(weights, groups, window, axes), groups, axes);
  if (n.has(2)) {
    const Expr bias = n.input(2, 1);
    const Expr repeated = groups == 1 ? broadcastTo(bias, {phases, bias->dim(0)})
                                      : broadcastTo(withAxis(bias, 1), {bias->dim(0), phases});
    y = y.with(biasAdd(n.b, y, settled(flattened(repeated), bias), 1));
  }
  y = spreadPhases(y, window.strides, groups == 1);
  Ints starts = {0, 0}, sizes = {y->dim(0), y->dim(1)};
  for (const PhasedAxis& axis : axes) {
    starts.push_back(axis.crop - axis.firstPosition() * axis.stride);
    sizes.push_back(axis.size);
  }
  return slice(n.b, y, starts, sizes);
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
