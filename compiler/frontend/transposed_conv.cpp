#include "compiler/frontend/transposed_conv.h"

#include <numeric>

#include "compiler/ops/indexing.h"

namespace ingot::frontend {
namespace {

// One spatial axis of a transposed convolution. Place `q * stride + phase` of the uncropped result
// is an ordinary convolution at q, with those taps of the kernel that fall on that phase.
struct PhasedAxis {
  int64_t stride, crop;
  Extent size;
  int64_t taps, dilation;  // Of the ordinary convolution.
  // The phases that it computes, and how many positions before q its last tap reads.
  int64_t firstPhase = 0, phases = stride, lag = 0;

  int64_t firstPosition() const { return crop / stride; }
  Extent lastPosition() const { return floorOf(crop + size - 1, stride); }
  // The range of the input that it reads, padding included.
  int64_t firstRead() const { return firstPosition() - lag - (taps - 1) * dilation; }
  Extent endOfReads() const { return lastPosition() + 1 - lag; }
};

std::vector<PhasedAxis> phasedAxes(const TransposedConv& layer) {
  const Window& window = layer.window;
  checkedProduct(window.strides, kMaxTableElements);
  std::vector<PhasedAxis> axes;
  for (const auto [i, crop] : llvm::enumerate(layer.crops)) {
    require(needAtMost(1, crop.size) && crop.size.most() <= kMaxElements,
            "its result would have an axis of size ", crop.size);
    const int64_t stride = window.strides[i];
    const bool keepsDilation = window.dilations[i] % stride == 0;
    axes.push_back({stride, crop.start, crop.size,
                    keepsDilation ? window.taps[i] : divideUp(window.span(i), stride),
                    keepsDilation ? window.dilations[i] / stride : 1});
  }
  return axes;
}

// The axis as runs of neighbouring phases that read the same positions, so that none needs zeros.
std::vector<PhasedAxis> runsOf(const PhasedAxis& whole, int64_t taps, int64_t dilation) {
  const int64_t stride = whole.stride;
  std::vector<std::pair<int64_t, int64_t>> tapsAndLag(stride);
  for (int64_t tap = taps - 1; tap >= 0; --tap) {
    auto& [count, lag] = tapsAndLag[tap * dilation % stride];
    ++count;
    lag = tap * dilation / stride;
  }
  std::vector<PhasedAxis> runs;
  for (int64_t phase = 0; phase < stride; ++phase) {
    if (phase == 0 || tapsAndLag[phase] != tapsAndLag[phase - 1]) {
      const auto [count, lag] = tapsAndLag[phase];
      runs.push_back({stride, whole.crop, whole.size, count, dilation / std::gcd(dilation, stride),
                      phase, /*phases=*/0, lag});
    }
    ++runs.back().phases;
  }
  return runs;
}

// Turns a kernel axis into [phase, tap], reversed, with zeros where a phase has no tap.
Expr phasedTaps(Expr weights, int64_t axis, const PhasedAxis& phased, int64_t dilation) {
  const int64_t count = weights->dim(axis);
  checkedProduct({phased.phases, phased.taps}, kMaxTableElements);
  std::vector<int64_t> sources;
  for (int64_t phase = phased.firstPhase; phase < phased.firstPhase + phased.phases; ++phase) {
    for (int64_t tap = phased.taps - 1; tap >= 0; --tap) {
      const int64_t place = (phased.lag + tap * phased.dilation) * phased.stride + phase;
      sources.push_back(place % dilation == 0 ? std::min(place / dilation, count) : count);
    }
  }
  Builder& b = weights.builder();
  Ints none(weights->rank(), 0), after = none;
  after[axis] = llvm::is_contained(sources, count);
  return gathered(weights.with(pad(b, weights, none, after, weights.like(0))),
                  integers(b, {phased.phases, phased.taps}, sources), axis);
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
    shape[0] *= axis.phases;
    shape.push_back(axis.taps);
  }
  const Ints perm =
      groups == 1 ? joinShapes({phases, {0, 2, 1}, taps}) : joinShapes({{0, 2}, phases, {1}, taps});
  return settled(reshaped(permuted(weights, perm), shape), source);
}

Expr convolvePhases(const TransposedConv& layer, ArrayRef<PhasedAxis> axes) {
  const Expr weights = phasedWeights(layer.weights, layer.groups, layer.window, axes);
  Expr x = layer.x;
  const int64_t rank = std::ssize(axes);
  Window window{{}, Ints(rank, 1), {}, Ints(2 * rank, 0)};
  for (const auto [i, axis] : llvm::enumerate(axes)) {
    window.taps.push_back(axis.taps);
    window.dilations.push_back(axis.dilation);
    const int64_t first = axis.firstRead();
    const Extent end = axis.endOfReads(), size = x->dim(i + 2);
    window.pads[i] = std::max<int64_t>(-first, 0);
    window.pads[i + rank] = std::max<int64_t>(end - size, 0);
    const int64_t start = std::max<int64_t>(first, 0);
    x = sliced(x, i + 2, start, smaller(end, size) - start);
  }
  if (layer.convolve) return layer.convolve(x, weights, window);
  return x.with(conv(x.builder(), x, weights, window, layer.groups));
}

// The phases that `axes` name, with their bias, as channels in the order of phasedWeights.
Expr computePhases(const TransposedConv& layer, ArrayRef<PhasedAxis> axes) {
  const Expr x = layer.x, weights = layer.weights;
  const int64_t groups = layer.groups;
  Shape shape = {x->dim(0), groups * weights->dim(1)};
  int64_t phases = 1;
  bool readsInput = true;
  for (const auto [i, axis] : llvm::enumerate(axes)) {
    phases *= axis.phases;
    shape.push_back(axis.lastPosition() - axis.firstPosition() + 1);
    readsInput &=
        axis.taps > 0 && axis.firstRead() < x->dim(i + 2).most() && axis.endOfReads().most() > 0;
  }
  shape[1] *= phases;
  const Expr y =
      readsInput ? convolvePhases(layer, axes) : filled(x.builder(), {x->dtype(), shape}, 0);
  if (!layer.bias) return y;
  const Expr bias = x.with(layer.bias);
  const Expr repeated = groups == 1 ? broadcastTo(bias, {phases, bias->dim(0)})
                                    : broadcastTo(withAxis(bias, 1), {bias->dim(0), phases});
  return y.with(biasAdd(x.builder(), y, settled(flattened(repeated), bias), 1));
}

// All phases, ordered (phase, channel), by a convolution for each choice of a run on every axis.
Expr computeRuns(const TransposedConv& layer, ArrayRef<std::vector<PhasedAxis>> runs) {
  const Window& window = layer.window;
  const int64_t groups = layer.groups, channels = groups * layer.weights->dim(1);
  const Ints phaseStrides = stridesOf(window.strides);
  Ints sources(checkedProduct({product(window.strides), channels}, kMaxTableElements));
  SmallVector<Expr> parts;
  int64_t done = 0;
  const Shape choices(llvm::map_range(runs, [](const auto& all) { return std::ssize(all); }));
  forEachIndex(choices, [&](ArrayRef<int64_t> chosen) {
    std::vector<PhasedAxis> axes;
    Ints firsts, counts;
    for (const auto [all, index] : llvm::zip(runs, chosen)) {
      axes.push_back(all[index]);
      firsts.push_back(all[index].firstPhase);
      counts.push_back(all[index].phases);
    }
    parts.push_back(computePhases(layer, axes));
    const auto phases = stridedOffsets(counts, phaseStrides, offsetOf(firsts, phaseStrides));
    const int64_t count = std::ssize(phases);
    for (int64_t k = 0; k < count; ++k) {
      for (int64_t c = 0; c < channels; ++c) {
        sources[phases[k] * channels + c] = done + (groups == 1 ? k * channels + c : c * count + k);
      }
    }
    done += count * channels;
  });
  const Expr all = concatenated(parts, 1);
  return sources == iota(done) ? all : gathered(all, all.builder().indices(sources), 1);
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
  const Shape space = y->shape().dropFront(2);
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

std::vector<std::vector<PhasedAxis>> runsByAxis(const TransposedConv& layer) {
  std::vector<std::vector<PhasedAxis>> runs;
  for (const auto [i, axis] : llvm::enumerate(phasedAxes(layer)))
    runs.push_back(runsOf(axis, layer.window.taps[i], layer.window.dilations[i]));
  return runs;
}

}  // namespace

bool TransposedConv::needsZeroTaps() const {
  return llvm::any_of(runsByAxis(*this), [](const auto& runs) { return runs.size() > 1; });
}

Expr TransposedConv::build(bool isFinite) const {
  const std::vector<PhasedAxis> axes = phasedAxes(*this);
  const bool byRuns = !isFinite && needsZeroTaps();
  const Expr y =
      spreadPhases(byRuns ? computeRuns(*this, runsByAxis(*this)) : computePhases(*this, axes),
                   window.strides, byRuns || groups == 1);
  Shape starts = {0, 0}, sizes = {y->dim(0), y->dim(1)};
  for (const PhasedAxis& axis : axes) {
    starts.push_back(axis.crop - axis.firstPosition() * axis.stride);
    sizes.push_back(axis.size);
  }
  return y.with(slice(y.builder(), y, starts, sizes));
}

}  // namespace ingot::frontend
