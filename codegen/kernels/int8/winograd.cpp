// Int8 3x3 convolutions with fewer multiplications, for larger weights and some scratch.
#include "codegen/kernels/int8/layer.h"
#include "codegen/kernels/product.h"

namespace ingot::int8 {
namespace {

constexpr int64_t kPositions = 16, kBlock = 16, kDepthStep = 8, kRowStep = 16;
// Keeps the positions out of each other's cache sets.
constexpr int64_t kSlotSkew = 32, kSumsSkew = 16;
// Four times a sum of this many products of a byte and a weight within 255 fits an int32.
constexpr int64_t kMostDepth = INT32_MAX / (4 * 128 * 255);
// Patches to a chunk: its sums fit the first cache, unless large weights must serve more.
constexpr int64_t kChunkForSmallWeights = 24, kChunkForLargeWeights = 64;

bool suits(const AxisGeometry& axis) {
  return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
}

}  // namespace

void addWinogradKernel(const IntegerLayer& conv, const CodegenOptions& options, Kernels& kernels) {
  const Primitives& isa = *conv.primitives;
  const Geometry& geometry = conv.geometry;
  if (!options.winograd || isa.shortPixels == 0 || !suits(geometry.y) || !suits(geometry.x) ||
      conv.groups() != 1 || !conv.requantize() || conv.weights.depth() > kMostDepth) {
    return;
  }
  const int64_t in = conv.layer.input()->dim(-1),
                blocks = divideUp(conv.weights.channels(), kBlock);
  const int64_t patches =
      geometry.batch * divideUp(geometry.y.out, 2) * divideUp(geometry.x.out, 2);
  const WinogradLayout layout{kBlock, roundUp(in, kDepthStep), isa.run};
  const int64_t bytes = layout.bytes(conv.weights), tile = std::min(isa.shortPixels, patches);
  const bool large = bytes > options.target.level2Cache;
  const int64_t chunks = divideUp(patches, large ? kChunkForLargeWeights : kChunkForSmallWeights);
  const int64_t chunk = roundUp(divideUp(patches, chunks), tile);
  const int64_t stride = roundUp(in, kRowStep);
  const int64_t slot = chunk * stride + kSlotSkew, sums = chunk * kBlock + kSumsSkew;
  const int64_t fetched = bytes > options.target.level2Cache / 2
                              ? divideUp(2 * kDepthStep * kBlock, divideUp(chunk, tile))
                              : 0;

  const auto transformed = static_cast<double>(patches * kPositions);
  const double scatter = transformed * (2 + 3 * isa.input * static_cast<double>(in));
  const double products =
      transformed * static_cast<double>(blocks * kBlock) *
      (static_cast<double>(layout.depth) * (isa.product + isa.input / kBlock) + isa.result / 2);
  const double streaming = streamingCycles(bytes, chunks, options.target);
  Kernel kernel = conv.kernel("int8 winograd 2x2", scatter + products + streaming);
  kernel.rows.reset();
  kernel.split = {.pixels = patches,
                  .tilePixels = tile,
                  .blocks = blocks,
                  .inputCycles = scatter,
                  .weightCycles = streamingCycles(bytes, 1, options.target)};
  kernel.scratchBytes = kPositions * (2 * slot + 4 * sums);
  kernel.emit = [=](Emitter& e) {
    Members members = conv.members(e, kBlock, layout.run);
    members.constant("kInChannels", in)
        .constant("kDepth", layout.depth)
        .constant("kTilePixels", tile)
        .constant("kTailPixels", e.tailOf(tile))
        .constant("kChunk", chunk)
        .constant("kStride", stride)
        .constant("kSlot", slot)
        .constant("kSums", sums)
        .constant("kFetchBytes", fetched);
    e.include("int8/winograd.h");
    conv.call(e, "winogradInt8", e.declare("Winograd", members), layout);
  };
  kernels.push_back(std::move(kernel));
}

}  // namespace ingot::int8
