// Integer convolutions and fully connected layers.

#include "codegen/kernels/channelwise.h"
#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/common.h"
#include "codegen/kernels/int8/packing.h"
#include "codegen/strides.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace int8 {
namespace {

// A depthwise window is unrolled, and has a pointer for each row on the stack.
constexpr int64_t kMaxDepthwiseTaps = 128;

struct IntegerLayer {
  Layer layer;
  Geometry geometry;
  LayerWeights weights;
  const Primitives* primitives;

  const Op* requantize() const { return layer.epilogue.empty() ? nullptr : layer.epilogue[0]; }
  const Op* add() const { return layer.epilogue.size() < 2 ? nullptr : layer.epilogue[1]; }
  bool residualIsFirst() const { return add()->operand(1) == requantize()->result(); }
  const Value* residual() const {
    return add() ? layer.outer(add()->operand(!residualIsFirst())) : nullptr;
  }
  int64_t groups() const { return layer.anchor->attrs().integer("groups", 1); }
  bool isPadded() const { return geometry.y.isPadded() || geometry.x.isPadded(); }

  Members members(const Emitter& e, int64_t block, int64_t run) const {
    Members result = windowMembers(e, layer, geometry);
    result.constant("kInputZero", isPadded() ? layer.anchor->attrs().integer("pad_value", 0) : 0)
        .constant("kBlock", block)
        .constant("kRun", run)
        .alias("Output", requantize() ? rescaleType(*requantize()) : "KeepSums")
        .flag("kResidual", add() != nullptr);
    if (add()) {
      result.alias("Residual", pixelsOf(e, residual()))
          .alias("Add", pairType(*add(), residualIsFirst()));
    }
    return result;
  }

  template <class Layout>
  void call(Emitter& e, StringRef function, const std::string& parameters, Layout layout) const {
    e.weightsDependOn(layout.block, layout.run);
    const std::string packed = e.weights({DType::I8, {layout.bytes(weights)}},
                                         [layout, data = weights] { return layout.pack(data); });
    e.call(
        instance(function, parameters),
        {e.pointer(layer.input()), packed, e.pointer(layer.output()),
         add() ? e.pointer(residual()) : "nullptr", e.scratch(DType::I8), e.pixels(), e.blocks()});
  }

  Kernel kernel(std::string name, double cost) const {
    Kernel result{
        .name = std::move(name),
        .cost = cost + primitives->result * static_cast<double>(layer.output()->elements()),
        .split = {.pixels = geometry.pixels()},
        .rows = weights.isMatrix ? RowAccess{} : geometry.rowAccess(),
        .accepts = hasEvenPixels};
    if (add() && residual() != layer.input() && !residual()->constant())
      result.inPlace = {residual()};
    return result;
  }
};

double stripCycles(const Primitives& isa, int64_t pixels, int64_t width, int64_t blocks,
                   int64_t depth) {
  const auto p = static_cast<double>(pixels), c = static_cast<double>(width);
  return static_cast<double>(depth) *
         (p * c * isa.product + p * static_cast<double>(blocks) * isa.input + c * isa.weight +
          p * isa.input);
}

Kernel denseKernel(const IntegerLayer& conv, Tile tile) {
  const Primitives& isa = *conv.primitives;
  const int64_t groups = conv.groups(), channels = conv.weights.channels() / groups;
  const int64_t pixels = conv.geometry.pixels(),
                depth = roundUp(conv.weights.depth(), isa.depthStep);
  tile.channels = std::min(tile.channels, roundUp(channels, isa.channelStep));
  const int64_t blocks = divideUp(channels, tile.channels),
                width = roundUp(channels, isa.channelStep);
  const DenseLayout layout{groups, tile.channels, width - (blocks - 1) * tile.channels, depth,
                           isa.run};
  const int64_t strips = pixels / tile.pixels, singles = pixels % tile.pixels;
  const double cycles =
      static_cast<double>(strips) * stripCycles(isa, tile.pixels, width, blocks, depth) +
      static_cast<double>(singles) * stripCycles(isa, 1, width, blocks, depth);
  Kernel kernel = conv.kernel(
      str(conv.weights.isMatrix ? "int8 matmul " : "int8 conv ", tile.pixels, "x", tile.channels),
      cycles * static_cast<double>(groups));
  kernel.split.tilePixels = tile.pixels;
  kernel.split.blocks = groups * blocks;
  const bool gathers = conv.geometry.taps() > 1 || conv.isPadded();
  const int64_t windows = !gathers && depth == conv.weights.depth() ? 0
                          : isa.oneSpace                            ? 1
                                                                    : tile.pixels;
  kernel.scratchBytes =
      (windows + (isa.widens ? 2 * tile.pixels : 0)) * depth + (gathers ? isa.vectorBytes : 0);
  kernel.emit = [=](Emitter& e) {
    Members members = conv.members(e, tile.channels, layout.run);
    members.constant("kInChannels", conv.layer.input()->dim(-1))
        .constant("kGroups", groups)
        .constant("kTilePixels", tile.pixels)
        .flag("kLeftOver", e.tailOf(tile.pixels) != 0)
        .constant("kLastBlock", layout.lastBlock)
        .constant("kDepth", depth)
        .flag("kWeightZeros", conv.weights.weights.dtype() == DType::I16);
    e.include("int8/conv.h");
    conv.call(e, "convInt8", e.declare(conv.weights.isMatrix ? "MatMul" : "Conv", members), layout);
  };
  return kernel;
}

Kernel depthwiseKernel(const IntegerLayer& conv) {
  const DepthwiseLayout layout{conv.primitives->depthwiseChannels, conv.primitives->depthwiseRun};
  const Geometry& geometry = conv.geometry;
  const int64_t channels = conv.weights.channels(), window = geometry.taps() * channels;
  Kernel kernel =
      conv.kernel("int8 depthwise",
                  4 * conv.primitives->product * static_cast<double>(geometry.pixels() * window));
  kernel.split.blocks = divideUp(channels, layout.block);
  const bool gathers = conv.isPadded() || geometry.x.dilation > 1 || channels < layout.block;
  if (gathers) kernel.scratchBytes = window + std::max<int64_t>(layout.block - channels, 0);
  kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
    const bool mustBeDense = value == conv.layer.input() && !gathers && geometry.x.taps > 1;
    return hasEvenPixels(value, strides) && (!mustBeDense || isDense(value->shape(), strides));
  };
  kernel.emit = [=](Emitter& e) {
    e.include("int8/depthwise.h");
    conv.call(e, "depthwiseInt8", e.declare("Depthwise", conv.members(e, layout.block, layout.run)),
              layout);
  };
  return kernel;
}

// Biases that make up for the zero point, which the kernel takes from its inputs; then multipliers.
Tensor rescalingTable(const LayerWeights& weights, int64_t inputZero, int64_t lanes) {
  const int64_t padded = roundUp(weights.channels(), lanes);
  const std::vector<int64_t> rows = weights.byChannel();
  std::vector<int64_t> table(2 * padded);
  for (int64_t c = 0; c < weights.channels(); ++c) {
    table[c] = weights.bias ? weights.bias->intAt(c) : 0;
    for (int64_t t = 0; t < weights.depth(); ++t)
      table[c] += inputZero * rows[c * weights.depth() + t];
    table[padded + c] = weights.multipliers->intAt(c);
  }
  return Tensor::fromInts({DType::I32, {2 * padded}}, table);
}

Kernel slidingDepthwiseKernel(const IntegerLayer& conv, const Target& target) {
  const Layer& layer = conv.layer;
  const int64_t channels = conv.weights.channels(), lanes = target.lanes;
  const ChannelwiseTiling tiling(conv.geometry, channels, target);
  const int64_t steps = conv.geometry.pixels() * conv.geometry.taps() * divideUp(channels, lanes);
  Kernel kernel = conv.kernel(
      "int8 sliding depthwise",
      static_cast<double>(steps) * (0.5 + 1.5 / static_cast<double>(tiling.tilePixels)));
  kernel.split = tiling.split();
  kernel.emit = [=](Emitter& e) {
    const int64_t zero = conv.isPadded() ? layer.anchor->attrs().integer("pad_value", 0) : 0;
    const std::string parameters =
        e.declare("Depthwise", tiling.members(e.image(layer.input(), conv.geometry.x.in))
                                   .alias("Out", pixelsOf(e, layer.output()))
                                   .constant("kInputZero", zero)
                                   .alias("Output", rescaleType(*conv.requantize())));
    const Tensor packed =
        packDepthwise(conv.weights.weights, Tensor::filled({DType::F32, {channels}}, 0), lanes);
    e.include("int8/sliding_depthwise.h");
    e.call(instance("channelwise", parameters),
           {e.pointer(layer.input()),
            str(instance("DepthwiseOfBytes", parameters), "(",
                e.table(Tensor::fromDoubles({DType::I8, packed.shape()}, packed.doubles())), ")"),
            str(instance("RescaledOutput", parameters), "{",
                e.table(rescalingTable(conv.weights, zero, lanes)), ", ", e.pointer(layer.output()),
                "}"),
            e.pixels(), e.blocks()});
  };
  return kernel;
}

std::optional<LayerWeights> weightsOf(const Layer& layer) {
  const Value *weights = layer.input(1), *bias = layer.input(2);
  const bool isMatrix = layer.is(ops::MatMul);
  if (layer.input()->dtype() != DType::I8 || !weights->constant() || (bias && !bias->constant()) ||
      (isMatrix && weights->rank() != 2)) {
    return std::nullopt;
  }
  LayerWeights result{.weights = *weights->constant(), .isMatrix = isMatrix};
  if (bias) result.bias = *bias->constant();
  if (!layer.epilogue.empty()) result.multipliers = *layer.epilogue[0]->operand(1)->constant();
  return result.spanBytes() ? std::optional(result) : std::nullopt;
}

SmallVector<Geometry, 2> geometriesOfProduct(const Layer& layer) {
  if (layer.is(ops::Conv)) return geometriesOf(*layer.anchor);
  const int64_t rows = layer.output()->elements() / layer.output()->dim(-1);
  return {Geometry{.y = {rows, rows}}};
}

}  // namespace
}  // namespace int8

void addIntegerLayerKernels(const Layer& layer, const CodegenOptions& options, Kernels& kernels) {
  using namespace int8;
  if (!layer.is(ops::Conv) && !layer.is(ops::MatMul)) return;
  const std::optional<LayerWeights> weights = weightsOf(layer);
  if (!weights) return;
  for (const Geometry& geometry : geometriesOfProduct(layer)) {
    const IntegerLayer conv{layer, geometry, *weights, &primitivesOf(options.target)};
    if (conv.groups() > 1 && conv.groups() == weights->channels() &&
        weights->depth() == geometry.taps() && conv.requantize() &&
        geometry.taps() <= kMaxDepthwiseTaps) {
      kernels.push_back(depthwiseKernel(conv));
      if (options.target.isa == "avx2" && !conv.add() && weights->weights.dtype() == DType::I8) {
        kernels.push_back(slidingDepthwiseKernel(conv, options.target));
      }
      continue;
    }
    for (const Tile& tile : conv.primitives->tiles) {
      if (tile.pixels <= geometry.pixels()) kernels.push_back(denseKernel(conv, tile));
    }
  }
}

}  // namespace ingot
