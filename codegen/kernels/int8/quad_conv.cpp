// Dense and grouped integer layers on the dot product of four bytes: see runtime/int8/quad_conv.h.
#include <cmath>

#include "codegen/kernels/float/product.h"
#include "codegen/kernels/int8/integer_conv.h"

namespace ingot::int8 {
namespace {

constexpr int64_t kCacheLine = 64;
// Each pixel of a tile over staged rows keeps a pointer in a general register.
constexpr int64_t kMostPointers = 8, kMostSlidingPixels = 16;
// With more tiles to a block than this, the wait for its weights hardly counts.
constexpr int64_t kMostFetchingTiles = 64;

// How many groups to take as one, so that they fill a panel.
int64_t groupsToMerge(const IntegerConv& conv) {
  if (conv.weights.weights.dtype() != DType::I8) return 1;
  int64_t count = std::max<int64_t>(kPanel / (conv.weights.channels() / conv.groups()), 1);
  while (conv.groups() % count != 0) --count;
  return count;
}

// The copy of a chunk's input: see runtime/int8/staging.h.
class Staging {
 public:
  explicit Staging(const IntegerConv& conv)
      : geometry_(conv.geometry),
        byRows_(conv.geometry.taps() > 1 || conv.isPadded()),
        channels_(conv.layer.input()->dim(-1)) {}

  bool byRows() const { return byRows_; }

  int64_t stride() const {
    // The pixels of a tile would otherwise compete for a few sets of the first cache.
    if (channels_ % 1024 == 0) return channels_ + kCacheLine;
    return byRows_ ? channels_ : roundUp(channels_, channels_ < kCacheLine ? 16 : kCacheLine);
  }

  int64_t bandRows(int64_t chunk) const {
    const int64_t rows = outputRows(chunk);
    return byRows_ && rows * geometry_.y.taps < sharedRows(rows) ? rows : 0;
  }

  int64_t bytes(int64_t chunk) const {
    if (!byRows_) return chunk * stride();
    const int64_t rows = outputRows(chunk);
    const int64_t width = (geometry_.x.out - 1) * geometry_.x.stride + geometry_.x.span();
    return roundUp(4 * chunk, kCacheLine) +
           std::min(rows * geometry_.y.taps, sharedRows(rows)) * width * stride();
  }

  double cycles(int64_t chunk) const {
    const int64_t pieces = byRows_ ? 6 * outputRows(chunk) * geometry_.y.stride + chunk : chunk;
    return 1.5 * static_cast<double>(bytes(chunk)) / kCacheLine + static_cast<double>(pieces) + 30;
  }

 private:
  // The most that a chunk touches, wherever it starts.
  int64_t outputRows(int64_t chunk) const {
    return std::min(divideUp(chunk - 1, geometry_.x.out) + 1, geometry_.batch * geometry_.y.out);
  }

  int64_t sharedRows(int64_t rows) const {
    const AxisGeometry& y = geometry_.y;
    const int64_t seams = std::min(geometry_.batch - 1, divideUp(rows - 1, y.out));
    return (rows - 1) * y.stride + y.span() + seams * std::max<int64_t>(y.span() - y.stride, 0);
  }

  Geometry geometry_;
  bool byRows_;
  int64_t channels_;
};

// For each group, `pixels` by `depth` inputs times `depth` by `channels` weights.
struct QuadProduct {
  int64_t groups, pixels, depth, channels;
  // Where the windows along a row overlap by all but a pixel: the row's length, and their own.
  int64_t rowPixels = 0, taps = 1;

  // Wider tiles do not wait for their loads.
  bool slides(const Tile& tile, const Target& target) const {
    const int64_t vectors = divideUp(std::min(tile.channels, channels), target.lanes);
    return taps > 1 && tile.channels == kPanel && rowPixels % tile.pixels == 0 &&
           (tile.pixels + taps) * vectors < target.vectorRegisters;
  }
};

// Each input that is loaded serves `uses` windows.
double quadTileCycles(int64_t pixels, int64_t vectors, int64_t depth, int64_t uses,
                      const Target& target) {
  if (vectors == 0) return 0;
  const auto sums = static_cast<double>(pixels * vectors);
  const auto loads = static_cast<double>(divideUp(pixels + uses - 1, uses) + vectors);
  const Costs& costs = target.costs;
  double step =
      std::max({sums / costs.productsPerCycle, loads / costs.loadsPerCycle, costs.sumLatency}) +
      loads / 16;
  const int64_t vectorBytes = 4 * target.lanes;
  if (depth * vectors * target.lanes > target.level1Cache * 3 / 4) {
    step = std::max(step, static_cast<double>(vectors * vectorBytes) / 20);
  }
  // Four vectors share a store.
  const auto stores = static_cast<double>(pixels * divideUp(vectors, 4));
  return step * static_cast<double>(depth) / 4 + 2 * sums + stores + 10;
}

CostedTile chooseQuadTile(const QuadProduct& product, int64_t mostPixels,
                          const KernelRequest& request) {
  const Target& target = request.target;
  const int64_t allVectors = divideUp(product.channels, target.lanes);
  const int64_t panelVectors = kPanel / target.lanes;
  CostedTile best{{}, INFINITY};
  for (int64_t pixels = 1;
       pixels <= std::min(std::max(mostPixels, kMostSlidingPixels), product.pixels); ++pixels) {
    for (int64_t block = panelVectors; block <= kMostTileVectors; block += panelVectors) {
      const int64_t vectors = std::min(block, allVectors), blocks = allVectors / vectors;
      if (pixels * vectors + vectors + 1 + target.integers.quads.inParts > target.vectorRegisters)
        break;
      const bool slides = product.slides({pixels, block * target.lanes}, target);
      if (pixels > mostPixels && !slides) break;
      const int64_t uses = slides ? product.taps : 1;
      const double strip =
          static_cast<double>(blocks) *
              quadTileCycles(pixels, vectors, product.depth, uses, target) +
          quadTileCycles(pixels, allVectors % vectors, product.depth, uses, target);
      const double cycles =
          strip * static_cast<double>(product.groups * divideUp(product.pixels, pixels));
      const CostedTile tile{{pixels, block * target.lanes}, cycles};
      if (tile == request.tile && block < allVectors + panelVectors) return tile;
      if (cycles < best.cycles) best = tile;
    }
  }
  return best;
}

// Small weights leave a chunk in the first cache. Large ones should be read few times.
int64_t chooseChunk(const Staging& staging, int64_t pixels, int64_t tile, int64_t weightBytes,
                    const Target& target) {
  const int64_t budget = std::max(
      weightBytes <= target.level2Cache / 4 ? target.level1Cache / 2 : target.level2Cache / 3,
      2 * staging.bytes(tile));
  int64_t chunks = 1;
  const auto chunk = [&] { return roundUp(divideUp(pixels, chunks), tile); };
  while (staging.bytes(chunk()) > budget) chunks += divideUp(chunks, 8);
  return chunk();
}

}  // namespace

Kernel quadConvKernel(const IntegerConv& conv, const KernelRequest& request) {
  const Target& target = request.target;
  const Geometry& geometry = conv.geometry;
  const Staging staging(conv);
  const int64_t merged = groupsToMerge(conv), groups = conv.groups() / merged;
  const int64_t inputs = conv.layer.input()->dim(-1);
  const bool wholeRows = geometry.x.dilation * staging.stride() == inputs / groups;
  const QuadLayout layout{conv.groups(), merged, geometry.taps(), wholeRows ? geometry.x.taps : 1};
  const bool inParts = conv.unit->quads.inParts && inputs / groups % 2 == 0;
  const bool overlaps = !inParts && wholeRows && groups == 1 && geometry.x.stride == 1 &&
                        inputs % 4 == 0 && !request.isOpen;
  const QuadProduct product{groups,
                            geometry.pixels(),
                            layout.depth(conv.weights),
                            conv.weights.channels() / groups,
                            geometry.x.out,
                            overlaps ? geometry.x.taps : 1};
  const CostedTile tile = chooseQuadTile(
      product,
      std::min(staging.byRows() ? kMostPointers : kMostTilePixels, request.mostTilePixels()),
      request);
  const bool slides = product.slides(tile, target);
  const int64_t weightBytes = layout.bytes(conv.weights);
  const int64_t chunk = chooseChunk(staging, product.pixels, tile.pixels, weightBytes, target);
  const int64_t chunks = divideUp(product.pixels, chunk), tiles = chunk / tile.pixels;
  const bool hasZeros = conv.weights.weights.dtype() == DType::I16;

  Kernel kernel = conv.kernel(str(conv.weights.isMatrix ? "int8 quad matmul " : "int8 quad conv ",
                                  tile.pixels, "x", tile.channels),
                              0, layout.name(), tile);
  kernel.split.tilePixels = tile.pixels;
  if (slides) kernel.split.pixelGrain = tile.pixels;
  kernel.split.blocks = groups * divideUp(product.channels, tile.channels);
  kernel.split.inputCycles = static_cast<double>(chunks) * staging.cycles(chunk);
  kernel.split.weightCycles = streamingCycles(weightBytes, 1, target);
  kernel.cost = tile.cycles + kernel.split.inputCycles +
                std::max(streamingCycles(weightBytes, chunks, target) - tile.cycles / 2, 0.0);
  const int64_t partBytes = inParts ? roundUp(staging.bytes(chunk), kCacheLine) + kCacheLine : 0;
  kernel.scratchBytes =
      hasZeros * roundUp(4 * chunk, kCacheLine) + staging.bytes(chunk) + kCacheLine + partBytes;
  kernel.emit = [=](Emitter& e) {
    const bool fetches = tiles > 1 && tiles <= kMostFetchingTiles;
    Members members = conv.members(e, tile.channels);
    members.constant("kInChannels", inputs)
        .constant("kGroups", groups)
        .constant("kTilePixels", tile.pixels)
        .flag("kLeftOver", e.tailOf(tile.pixels) != 0)
        .constant("kChunk", chunk)
        .constant("kStagedStride", staging.stride())
        .constant("kBandRows", staging.bandRows(chunk))
        .constant("kFetchBytes", fetches ? divideUp(4 * tile.channels, tiles) : 0)
        .constant("kPartBytes", partBytes)
        .flag("kSlides", slides)
        .flag("kWeightZeros", hasZeros);
    e.include("int8/quad_conv.h");
    conv.call(e, "quadConv",
              str(e.declare(conv.weights.isMatrix ? "MatMul" : "Conv", members), ", ",
                  staging.byRows() ? "StagedRows" : "StagedPixels"),
              layout);
  };
  return kernel;
}

}  // namespace ingot::int8
