// Float pools, and convolutions that are depthwise or in narrow groups.
#include "codegen/kernels/float/channelwise.h"

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/families.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "codegen/text/names.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

// Up to these sizes a window's row is unrolled.
constexpr int64_t kMaxSlidingTaps = 7, kMaxSlidingSpan = 15, kMaxSlidingStride = 4;
// Enough sums to hide the latency of adding to one.
constexpr int64_t kSums = 8;

// A group's sums must be short enough to need no compensation, which cannot follow them round.
constexpr int64_t kMostGroupTerms = 512;

bool isChannelwiseConv(const Layer& layer, const KernelRequest& request) {
  if (!isFloatConv(layer)) return false;
  const Value *weights = layer.input(1), *bias = layer.input(2);
  const int64_t width = weights->dim(1), lanes = request.target.storedLanes();
  const bool isNarrow = kSincePacking2.contains(request.packing) && width < lanes &&
                        request.target.leastLanes() % width == 0 &&
                        !request.target.isMicrocontroller &&
                        weights->elements() / weights->dim(0) <= kMostGroupTerms;
  return weights->constant() && (!bias || bias->constant()) && (width == 1 || isNarrow) &&
         weights->dim(0) == layer.input()->dim(-1);
}

// In round r, the lane of input channel c holds the sum of the output that is r further in c's
// group.
Tensor byRounds(const Tensor& weights) {
  const int64_t width = weights.shape()[1], taps = product(weights.shape().dropFront(2));
  std::vector<int64_t> offsets;
  forEachIndex({weights.shape()[0], width, taps}, [&](ArrayRef<int64_t> at) {
    const int64_t input = at[0] % width, output = at[0] - input + (input + at[1]) % width;
    offsets.push_back((output * width + input) * taps + at[2]);
  });
  return takeElements(weights, weights.shape(), offsets);
}

std::string emitDepthwise(Emitter& e, const Layer& layer, DType element, StringRef parameters) {
  const Tensor weights = *layer.input(1)->constant();
  const int64_t channels = weights.shape()[0], width = weights.shape()[1];
  const Tensor bias =
      layer.input(2) ? *layer.input(2)->constant() : Tensor::filled({DType::F32, {channels}}, 0);
  const int64_t lanes = e.target().storedLanes();
  const std::string packed = emitNarrowed(
      e, element, {divideUp(channels, lanes), weights.elements() / channels + 1, lanes},
      {weights, bias}, [=] { return packDepthwise(byRounds(weights), bias, lanes); });
  if (width == 1) return str(instance("Depthwise", parameters, cTypeOf(element)), "{", packed, "}");
  e.include("float/narrow_groups.h");
  return str(instance("NarrowGroups", parameters, cTypeOf(element), width), "{", packed, "}");
}

WeightLayout depthwiseLayoutOf(const Layer& layer, const KernelRequest& request) {
  const bool bytes = storedTypeOf(layer.input(1), layer.input(2), request, "taps") == DType::I8;
  return {"taps", bytes ? DType::I8 : DType::F32};
}

std::string poolOp(const Op& pool, const Geometry& geometry) {
  if (pool.get(attr::kind) == "max") return "MaxPool{}";
  const auto [y, x] = countedAxesOf(pool, geometry);
  return instance("AveragePool", y.type(), x.type()) + "{}";
}

}  // namespace

ChannelwiseTiling::ChannelwiseTiling(const Layer& layer, const Geometry& geometry,
                                     const Target& target)
    : geometry(geometry),
      channels(layer.output()->dim(-1)),
      rank(layer.output()->rank()),
      isOpen(layer.isOpen()) {
  const AxisGeometry& x = geometry.x;
  sliding = x.taps <= kMaxSlidingTaps && x.span() <= kMaxSlidingSpan &&
            x.stride <= kMaxSlidingStride && x.pad <= kMaxSlidingSpan &&
            (x.out - 1) * x.stride - x.pad < x.in + kMaxSlidingSpan;
  const int64_t room =
      std::min<int64_t>(target.vectorRegisters - (sliding ? x.taps : 1) - 1, kSums + 2);
  tilePixels = divideUp(x.out, divideUp(x.out, std::max<int64_t>(room, 1)));
  tileChannels =
      target.lanes * std::clamp<int64_t>(room / tilePixels, 1, divideUp(channels, target.lanes));
}

Split ChannelwiseTiling::split() const {
  return {.pixels = geometry.pixels(),
          .pixelGrain = geometry.x.out,
          .blocks = divideUp(channels, tileChannels),
          .cells = Ints(rank - 1, 1),
          .endsAnywhere = true};
}

Members ChannelwiseTiling::members(StringRef inputImage) const {
  return geometry.members(inputImage)
      .constant("kChannels", channels)
      .constant("kTilePixels", tilePixels)
      .constant("kTileChannels", tileChannels)
      .flag("kSliding", sliding)
      .flag("kEndsAnywhere", isOpen);
}

Tensor packDepthwise(const Tensor& weights, const Tensor& bias, int64_t lanes) {
  const int64_t channels = weights.shape()[0], taps = weights.elements() / channels;
  const Type type{DType::F32, {divideUp(channels, lanes), taps + 1, lanes}};
  std::vector<double> packed(type.elements());
  for (int64_t c = 0; c < channels; ++c) {
    double* column = &packed[c / lanes * (taps + 1) * lanes + c % lanes];
    column[0] = bias.doubleAt(c);
    for (int64_t t = 0; t < taps; ++t) column[(t + 1) * lanes] = weights.doubleAt(c * taps + t);
  }
  return Tensor::fromDoubles(type, packed);
}

void addChannelwiseKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatPool(layer) && !isChannelwiseConv(layer, request)) return;
  const Epilogue epilogue(layer);
  const int64_t lastAxis = layer.output()->rank() - 1, channels = layer.output()->dim(-1);
  const WeightLayout layout =
      layer.is(ops::Pool) ? WeightLayout() : depthwiseLayoutOf(layer, request);
  const int64_t width = layer.is(ops::Pool) ? 1 : int64_t{layer.input(1)->dim(1)};
  for (const Geometry& geometry : geometriesOf(layer)) {
    const ChannelwiseTiling tiling(layer, geometry, request.target);
    const int64_t steps =
        geometry.pixels() * geometry.taps() * width * divideUp(channels, request.target.lanes);
    const double stepCycles = request.target.isMicrocontroller ? 1.5 : 0.5;
    Kernel kernel{.name = layer.is(ops::Pool) ? "pool"
                          : width == 1        ? "depthwise"
                                              : "narrow groups",
                  .cost = static_cast<double>(steps) * stepCycles *
                              (1 + 1 / static_cast<double>(tiling.tilePixels)) +
                          epilogue.cost(request.target),
                  .split = tiling.split(),
                  .rows = geometry.rowAccess(),
                  .inPlace = epilogue.inPlace(),
                  .layout = layout};
    kernel.accepts = acceptsEvenPixels(layer, epilogue);
    kernel.emit = [=](Emitter& e) {
      e.include("float/channelwise.h");
      const std::string parameters =
          e.declare("Window", tiling.members(e.image(layer.input(), geometry.x.in)));
      e.call(instance("channelwise", parameters),
             {e.pointer(layer.input()),
              layer.is(ops::Pool) ? poolOp(*layer.anchor, geometry)
                                  : emitDepthwise(e, layer, layout.element, parameters),
              emitOutput(e, epilogue, lastAxis), e.pixels(), e.blocks()});
    };
    kernels.push_back(std::move(kernel));
  }
}

}  // namespace ingot
