// Integer depthwise convolutions.
#include "codegen/kernels/float/channelwise.h"
#include "codegen/kernels/int8/integer_conv.h"
#include "codegen/layer/strides.h"

namespace ingot::int8 {
namespace {

// A depthwise window is unrolled, and has a pointer for each row on the stack.
constexpr int64_t kMaxDepthwiseTaps = 128;

Kernel depthwiseKernel(const IntegerConv& conv, const DepthwiseLayout& layout) {
  const Geometry& geometry = conv.geometry;
  const int64_t channels = conv.weights.channels(), window = geometry.taps() * channels;
  Kernel kernel = conv.kernel(
      conv.takesBytes() ? "int8 depthwise" : "int16 depthwise",
      4 * conv.unit->product * static_cast<double>(geometry.pixels() * window), layout.name());
  kernel.split.blocks = divideUp(channels, layout.block);
  const bool gathers = conv.isPadded() || geometry.x.dilation > 1 || channels < layout.block;
  if (gathers)
    kernel.scratchBytes = (window + std::max<int64_t>(layout.block - channels, 0)) *
                          bytesOf(conv.layer.input()->dtype());
  kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
    const bool mustBeDense = value == conv.layer.input() && !gathers && geometry.x.taps > 1;
    return hasEvenPixels(value, strides) && (!mustBeDense || isDense(value->shape(), strides));
  };
  kernel.emit = [=](Emitter& e) {
    e.include("int8/depthwise.h");
    conv.call(e, "depthwiseInt8",
              e.declare("Depthwise", conv.members(e, layout.block)
                                         .constant("kRun", layout.run)
                                         .constant("kWeightBytes", bytesOf(layout.element))),
              layout);
  };
  return kernel;
}

// Biases that make up for the zero point, which the kernel takes from its inputs; then multipliers.
Tensor rescalingTable(const IntegerWeights& weights, int64_t inputZero, int64_t lanes) {
  const int64_t padded = roundUp(weights.channels(), lanes);
  std::vector<int64_t> table = weights.biasesFor(weights.byChannel(), -inputZero);
  table.resize((1 + weights.multiplierWords()) * padded);
  for (int64_t c = 0; c < weights.channels(); ++c) {
    for (int64_t word = 0; word < weights.multiplierWords(); ++word)
      table[(1 + word) * padded + c] = weights.multiplierWord(c, word);
  }
  return Tensor::fromInts({DType::I32, {std::ssize(table)}}, table);
}

Kernel slidingDepthwiseKernel(const IntegerConv& conv, const Target& target) {
  const Layer& layer = conv.layer;
  const int64_t channels = conv.weights.channels(), lanes = target.lanes;
  const ChannelwiseTiling tiling(layer, conv.geometry, target);
  const int64_t steps = conv.geometry.pixels() * conv.geometry.taps() * divideUp(channels, lanes);
  Kernel kernel =
      conv.kernel("int8 sliding depthwise",
                  static_cast<double>(steps) * (0.5 + 1.5 / static_cast<double>(tiling.tilePixels)),
                  {"taps", DType::I8});
  kernel.split = tiling.split();
  kernel.emit = [=](Emitter& e) {
    const int64_t zero = conv.isPadded() ? layer.anchor->get(attr::padValue) : 0;
    const std::string parameters =
        e.declare("Depthwise", tiling.members(e.image(layer.input(), conv.geometry.x.in)));
    const Tensor packed =
        packDepthwise(conv.weights.weights, Tensor::filled({DType::F32, {channels}}, 0), lanes);
    e.include("int8/sliding_depthwise.h");
    e.call(instance("channelwise", parameters),
           {e.pointer(layer.input()),
            str(instance("DepthwiseOfBytes", parameters), "(",
                e.weights(Tensor::fromDoubles({DType::I8, packed.shape()}, packed.doubles())), ", ",
                conv.padding(e), ")"),
            str(instance("rescaledOutput", parameters), "(",
                e.weights(rescalingTable(conv.weights, zero, lanes), "rescaling"), ", ",
                emitOutput(e, Epilogue(layer), 0), ")"),
            e.pixels(), e.blocks()});
  };
  return kernel;
}

// Other weights might hold a -128. Channels that are computed twice must not eat up the gain.
bool takesByteTaps(const IntegerConv& conv, const KernelRequest& request) {
  const IntegerUnit::Taps& unit = conv.unit->taps;
  const int64_t channels = conv.weights.channels();
  const auto isSymmetric = [](int64_t weight) { return std::abs(weight) <= INT8_MAX; };
  return unit.byteChannels > 0 && kSincePacking2.contains(request.packing) && !request.hasBlob &&
         channels >= unit.byteChannels &&
         3 * roundUp(channels, unit.byteChannels) < 4 * roundUp(channels, unit.channels) &&
         llvm::all_of(conv.weights.weights.ints(), isSymmetric);
}

}  // namespace

void addDepthwiseKernels(const IntegerConv& conv, const KernelRequest& request, Kernels& kernels) {
  const int64_t taps = conv.geometry.taps();
  if (conv.groups() == 1 || conv.groups() != conv.weights.channels() ||
      conv.weights.depth() != taps || !conv.rescales() || taps > kMaxDepthwiseTaps) {
    return;
  }
  if (!conv.takesBytes() || conv.layer.output()->dtype() != DType::I8) {
    // Only a unit without vectors has a tile of its own for these.
    const IntegerUnit::Taps& own = conv.unit->taps;
    kernels.push_back(depthwiseKernel(conv, {std::max<int64_t>(own.channels, request.target.lanes),
                                             conv.unit->vectorBytes > 4 ? 1 : own.run}));
    return;
  }
  const bool bytes = conv.weights.weights.dtype() == DType::I8;
  const bool quads = conv.unit->quads.depthwise && kSincePacking2.contains(request.packing) &&
                     !request.asksFor("taps") && !(bytes && request.asksFor("tap-blocks"));
  const auto fitsTwoBytes = [](int64_t weight) { return std::abs(weight) <= 2 * INT8_MAX; };
  if (quads && (bytes || (!request.asksFor("tap-blocks") &&
                          llvm::all_of(conv.weights.weights.ints(), fitsTwoBytes)))) {
    kernels.push_back(quadDepthwiseKernel(conv, request.target));
    return;
  }
  if (takesByteTaps(conv, request))
    return kernels.push_back(depthwiseKernel(conv, {conv.unit->taps.byteChannels, 1, DType::I8}));
  const int64_t least = conv.unit->taps.channels;
  const int64_t block = quads ? std::max<int64_t>(request.target.lanes, least) : least;
  kernels.push_back(depthwiseKernel(conv, {block, conv.unit->taps.run}));
  if (conv.unit->taps.fasterInFloats && !conv.addsResidual() && bytes) {
    kernels.push_back(slidingDepthwiseKernel(conv, request.target));
  }
}

}  // namespace ingot::int8
