#include "compiler/ops/window.h"

#include <cmath>

#include "compiler/ir/work.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/matrix_product.h"
#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

void checkList(StringRef name, ArrayRef<int64_t> values, int64_t count, int64_t least) {
  require(static_cast<int64_t>(values.size()) == count, name, " needs ", count, " values, not ",
          bracketed(values));
  for (const int64_t value : values) {
    require(value >= least && value <= kMaxElements, name, " cannot be ", bracketed(values));
  }
}

Window checkedWindow(const Op& op) {
  Window window = Window::of(op);
  require(window.rank() > 0 && op.operand(0)->rank() == window.rank() + 2, "a window of ",
          bracketed(window.taps), " does not fit ", op.operand(0)->type());
  checkList("the window", window.taps, window.rank(), 1);
  require(product(window.taps) <= kMaxElements, "the window ", bracketed(window.taps),
          " is above the limit of ", kMaxElements, " elements");
  checkList("strides", window.strides, window.rank(), 1);
  checkList("dilations", window.dilations, window.rank(), 1);
  checkList("pads", window.pads, 2 * window.rank(), 0);
  return window;
}

Tensor toChannelsLast(const Tensor& x, const Window& window) {
  return window.channelsLast ? x : transposed(x, channelsLastPerm(x.type().rank()));
}

// Makes the op's result from its elements in channels-last order.
template <class T>
Tensors fromChannelsLast(const Op& op, const Window& window, const std::vector<T>& values) {
  Type type = op.result()->type();
  const Ints perm = window.channelsLast ? iota(type.rank()) : channelsLastPerm(type.rank());
  type.shape = permute(type.shape, perm);
  if constexpr (std::is_same_v<T, double>) {
    return {transposed(Tensor::fromDoubles(type, values), inversePerm(perm))};
  } else {
    return {transposed(Tensor::fromInts(type, values), inversePerm(perm))};
  }
}

constexpr int64_t kCountedPad = -1, kUncountedPad = -2;

// Visits each output pixel with the input pixel under each tap, both numbered through the batch.
void forEachWindow(const Op& op, const Window& window,
                   llvm::function_ref<void(int64_t, ArrayRef<int64_t>)> visit) {
  const Ints in = window.spatialOf(op.operand(0)->shape());
  const Ints counted = countedPadsOf(op);
  Shape pixels = window.spatialOf(op.result()->shape());
  pixels.insert(pixels.begin(), op.result()->dim(0));
  int64_t pixel = 0;
  std::vector<int64_t> sources;
  forEachIndex(pixels, [&](ArrayRef<int64_t> out) {
    sources.clear();
    forEachIndex(window.taps, [&](ArrayRef<int64_t> tap) {
      int64_t source = out[0], outside = 0;
      for (int64_t i = 0; i < window.rank(); ++i) {
        const int64_t at =
            out[i + 1] * window.strides[i] + tap[i] * window.dilations[i] - window.pads[i];
        if (at < 0 || at >= in[i]) outside = std::min(outside, kCountedPad);
        if (at < -counted[i] || at >= in[i] + counted[i + window.rank()]) outside = kUncountedPad;
        source = outside ? 0 : source * in[i] + at;
      }
      sources.push_back(outside ? outside : source);
    });
    visit(pixel++, sources);
  });
}

Types inferConv(const Op& op) {
  const Value *x = op.operand(0), *weights = op.operand(1);
  require(weights->rank() >= 3, "the weights ", weights->type(), " have no spatial axis");
  const Window window = checkedWindow(op);
  const int64_t groups = op.get(attr::groups), channels = weights->dim(0);
  require(groups > 0 && groups <= kMaxElements && channels % groups == 0 &&
              x->dim(window.channelAxis()) == weights->dim(1) * groups,
          "the weights ", weights->type(), " in ", counted(groups, "group"), " do not fit ",
          x->type());
  require(!op.has(attr::padValue) ||
              (isQuantizedType(x->dtype()) && holds(x->dtype(), op.get(attr::padValue))),
          "pad_value is for i8 and i16");
  Type type{accumulatorOf(x->dtype(), weights->dtype()), window.resultShape(x->shape(), channels)};
  if (op.operands().size() == 3) {
    require(op.operand(2)->type() == Type{type.dtype, {channels}}, "the bias ",
            op.operand(2)->type(), " does not fit ", type);
  }
  return {type};
}

// A block of pixels at a time: their patches times the weights, group by group.
template <class T>
Tensors convolve(const Op& op, ArrayRef<Tensor> operands, std::vector<T> (Tensor::*load)() const) {
  constexpr int64_t kBlock = 64;
  const Window window = Window::of(op);
  const int64_t groups = op.get(attr::groups), taps = product(window.taps);
  const int64_t in = op.operand(1)->dim(1), out = op.operand(1)->dim(0) / groups, depth = taps * in;
  const std::vector<T> x = (toChannelsLast(operands[0], window).*load)();
  const std::vector<T> weights =
      (transposed(operands[1].reshaped({groups, out, in, taps}), {0, 3, 2, 1}).*load)();
  std::vector<T> result(op.result()->elements()), bias(groups * out);
  if (result.empty()) return fromChannelsLast(op, window, result);
  if (operands.size() == 3) bias = (operands[2].*load)();
  const int64_t pixels = op.result()->elements() / (groups * out);
  const auto padValue = static_cast<T>(op.get(attr::padValue));
  std::vector<T> patches(groups * kBlock * depth), sums(kBlock * out);
  forEachWindow(op, window, [&](int64_t pixel, ArrayRef<int64_t> sources) {
    const int64_t row = pixel % kBlock;
    for (int64_t g = 0; g < groups; ++g) {
      T* patch = patches.data() + (g * kBlock + row) * depth;
      for (const int64_t source : sources) {
        patch = source < 0 ? std::fill_n(patch, in, padValue)
                           : std::copy_n(x.data() + (source * groups + g) * in, in, patch);
      }
      if (row + 1 < kBlock && pixel + 1 < pixels) continue;
      multiplyMatrices(patches.data() + g * kBlock * depth, weights.data() + g * depth * out,
                       sums.data(), row + 1, depth, out);
      for (int64_t i = 0; i < (row + 1) * out; ++i) {
        const int64_t channel = g * out + i % out;
        result[(pixel - row + i / out) * groups * out + channel] = sums[i] + bias[channel];
      }
    }
  });
  return fromChannelsLast(op, window, result);
}

Tensors evaluateConv(const Op& op, ArrayRef<Tensor> operands) {
  return isFloat(op.result()->dtype()) ? convolve(op, operands, &Tensor::doubles)
                                       : convolve(op, operands, &Tensor::ints);
}

Extent convMacs(const Op& op) {
  return op.result()->elements() * product(op.operand(1)->shape().dropFront());
}

Types inferPool(const Op& op) {
  const Value* x = op.operand(0);
  const Window window = checkedWindow(op);
  const StringRef kind = op.get(attr::kind);
  require(kind == "max" || kind == "average", "a pool's kind is max or average");
  const bool scaled = kind == "average" && isQuantizedType(x->dtype());
  require(op.has(attr::scale) + op.has(attr::multiplier) == (scaled ? 1 : 0),
          "an average of i8 or i16, and no other pool, has a scale or a multiplier");
  require(
      op.get(attr::scale, 1) > 0 && holds(scaled ? x->dtype() : DType::I8, op.get(attr::inputZero)),
      "the scale or the input's zero point is out of range");
  if (scaled) Rescale::of(op).check(multiplierOfPool(op, 1));
  require(isFloat(x->dtype()) || scaled || (kind == "max" && bitsOf(x->dtype()) <= 32),
          "cannot pool ", x->type());
  if (op.has(attr::countedPads)) {
    checkList("counted_pads", op.get(attr::countedPads), 2 * window.rank(), 0);
  }
  return {Type{scaled ? Rescale::of(op).dtype : x->dtype(),
               window.resultShape(x->shape(), x->dim(window.channelAxis()))}};
}

Tensors evaluatePool(const Op& op, ArrayRef<Tensor> operands) {
  const Window window = Window::of(op);
  const bool isMax = op.get(attr::kind) == "max";
  const int64_t channels = op.result()->dim(window.channelAxis());
  const Rescale rescale = Rescale::of(op);
  const double zero = op.get(attr::inputZero);
  const std::vector<double> x = toChannelsLast(operands[0], window).doubles();
  std::vector<double> result(op.result()->elements(), isMax ? -INFINITY : 0);
  forEachWindow(op, window, [&](int64_t pixel, ArrayRef<int64_t> sources) {
    const int64_t count = std::ssize(sources) - llvm::count(sources, kUncountedPad);
    const bool isScaled = !isMax && isInt(op.result()->dtype());
    const auto multiplier = isScaled ? std::optional(multiplierOfPool(op, count)) : std::nullopt;
    for (int64_t c = 0; c < channels; ++c) {
      double& y = result[pixel * channels + c];
      for (const int64_t source : sources) {
        if (source < 0) continue;
        const double value = x[source * channels + c];
        y = isMax ? std::fmax(y, value) : y + (value - zero);
      }
      if (multiplier) {
        y = rescale.apply(std::llround(y), *multiplier);
      } else if (!isMax && count > 0) {
        y /= static_cast<double>(count);
      }
    }
  });
  return fromChannelsLast(op, window, result);
}

Types inferResize(const Op& op) {
  Type type = op.operand(0)->type();
  const Value *indices = op.operand(1), *weights = op.operand(2);
  Extent& size = type.shape[op.get(attr::axis)];
  require(isFloat(type.dtype), "cannot resize ", type);
  require(indices->constant() && weights->constant() && indices->rank() == 2 &&
              indices->shape() == weights->shape() && isInt(indices->dtype()) &&
              isFloat(weights->dtype()),
          "resize takes constant [size, taps] tables of indices and weights");
  if (!indices->constant()->isElided()) {
    for (const int64_t index : indices->constant()->ints()) {
      require(index >= 0 && index < size, "the index ", index, " is out of range for ", size);
    }
  }
  size = indices->dim(0);
  return {type};
}

Tensors evaluateResize(const Op& op, ArrayRef<Tensor> operands) {
  const ArrayRef<int64_t> shape = operands[0].shape();
  const int64_t axis = op.get(attr::axis), taps = op.operand(1)->dim(1);
  const int64_t inner = product(shape.drop_front(axis + 1));
  const std::vector<double> x = operands[0].doubles(), weights = operands[2].doubles();
  const std::vector<int64_t> indices = operands[1].ints();
  std::vector<double> result;
  forEachIndex({product(shape.take_front(axis)), op.result()->dim(axis), inner},
               [&](ArrayRef<int64_t> at) {
                 double sum = 0;
                 for (int64_t t = at[1] * taps; t < (at[1] + 1) * taps; ++t) {
                   sum += weights[t] * x[(at[0] * shape[axis] + indices[t]) * inner + at[2]];
                 }
                 result.push_back(sum);
               });
  return {Tensor::fromDoubles(op.result()->type(), result)};
}

std::vector<AttrSpec> windowAttrs(std::vector<AttrSpec> specs) {
  specs.insert(specs.end(), {{"strides", AttrKind::Ints, true},
                             {"dilations", AttrKind::Ints, true},
                             {"pads", AttrKind::Ints, true},
                             {"channels_last", AttrKind::Int, true}});
  return specs;
}

void setUnlessAll(Attrs& attrs, StringRef name, ArrayRef<int64_t> values, int64_t usual) {
  if (llvm::count(values, usual) != std::ssize(values)) attrs.set(name, Ints(values));
}

double stepsOfPool(const Op& op) {
  return stepsOfOneSweep(op) + stepsOver(op.result()->shape()) * stepsOver(op.get(attr::window));
}

double stepsOfResize(const Op& op) {
  return stepsOfOneSweep(op) + stepsOver(op.result()->shape()) * op.operand(1)->dim(1);
}

double stepsOfConv(const Op& op) {
  const double patches = stepsOver(op.result()->shape()) / stepsOver({op.operand(1)->dim(0)});
  return stepsOfOneSweep(op) + patches * stepsOver(op.operand(1)->shape().dropFront());
}

}  // namespace

const OpDef ops::Conv{
    .name = "conv",
    .minOperands = 2,
    .maxOperands = 3,
    .attrs = windowAttrs({{"groups", AttrKind::Int, true}, {"pad_value", AttrKind::Int, true}}),
    .infer = inferConv,
    .evaluate = evaluateConv,
    .macs = convMacs,
    .steps = stepsOfConv};

const OpDef ops::Pool{
    .name = "pool",
    .attrs = windowAttrs(Rescale::withSpecs({{"kind", AttrKind::Word},
                                             {"window", AttrKind::Ints},
                                             {"counted_pads", AttrKind::Ints, true},
                                             {"scale", AttrKind::Real, true},
                                             {"multiplier", AttrKind::Int, true},
                                             {"input_zero", AttrKind::Int, true}})),
    .infer = inferPool,
    .evaluate = evaluatePool,
    .steps = stepsOfPool};

const OpDef ops::Resize{.name = "resize",
                        .minOperands = 3,
                        .maxOperands = 3,
                        .attrs = {{"axis", AttrKind::Axis}},
                        .axisMap = AxisMap::FirstOperand,
                        .infer = inferResize,
                        .evaluate = evaluateResize,
                        .steps = stepsOfResize};

Window Window::of(const Op& convOrPool) {
  const Attrs& attrs = convOrPool.attrs();
  Window window;
  window.taps = attrs.has(attr::window) ? attrs.get(attr::window)
                                        : Ints(convOrPool.operand(1)->shape().dropFront(2));
  window.strides = attrs.get(attr::strides, Ints(window.rank(), 1));
  window.dilations = attrs.get(attr::dilations, Ints(window.rank(), 1));
  window.pads = attrs.get(attr::pads, Ints(2 * window.rank(), 0));
  window.channelsLast = attrs.get(attr::channelsLast);
  return window;
}

Attrs Window::attrs() const {
  Attrs result;
  setUnlessAll(result, "strides", strides, 1);
  setUnlessAll(result, "dilations", dilations, 1);
  setUnlessAll(result, "pads", pads, 0);
  if (channelsLast) result.set(attr::channelsLast, 1);
  return result;
}

Shape Window::spatialOf(const Shape& shape) const {
  return shape.dropFront(spatialAxis(0)).takeFront(rank());
}

Shape Window::resultShape(const Shape& input, Extent channels) const {
  Shape shape(input);
  shape[channelAxis()] = channels;
  for (int64_t i = 0; i < rank(); ++i) {
    Extent& size = shape[spatialAxis(i)];
    const Extent padded = size + pads[i] + pads[i + rank()];
    require(needAtMost(span(i), padded), "a window that spans ", span(i), " does not fit in ",
            padded, " elements");
    size = floorOf(padded - span(i), strides[i]) + 1;
  }
  return shape;
}

Ints channelsLastPerm(int64_t rank) {
  Ints perm = iota(rank);
  std::rotate(perm.begin() + 1, perm.begin() + 2, perm.end());
  return perm;
}

Value* conv(Builder& b, Value* x, Value* weights, const Window& window, int64_t groups) {
  Attrs attrs = window.attrs();
  if (groups != 1) attrs.set(attr::groups, groups);
  return b.create(ops::Conv, {x, weights}, std::move(attrs));
}

Value* pool(Builder& b, Value* x, StringRef kind, const Window& window,
            ArrayRef<int64_t> countedPads) {
  Attrs attrs = window.attrs();
  attrs.set(attr::kind, kind.str());
  attrs.set(attr::window, window.taps);
  setUnlessAll(attrs, "counted_pads", countedPads, 0);
  return b.create(ops::Pool, x, std::move(attrs));
}

Ints countedPadsOf(const Op& pool) {
  return pool.get(attr::countedPads, Ints(2 * (pool.operand(0)->rank() - 2), 0));
}

Extent Window::paddingToKeep(int64_t i, Extent size) const {
  return larger((ceilingOf(size, strides[i]) - 1) * strides[i] + span(i) - size, 0);
}

}  // namespace ingot
