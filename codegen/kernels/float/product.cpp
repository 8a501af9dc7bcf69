#include "codegen/kernels/float/product.h"

#include <cmath>
#include <cstring>

#include "codegen/layer/forms.h"
#include "codegen/text/names.h"
#include "compiler/ir/element.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"

namespace ingot {
namespace {

// Each pixel of a windowed tile keeps a pointer in a general register.
constexpr int64_t kMaxPointers = 8;

// The vector registers that a tile needs beside its sums.
int64_t operandRegisters(int64_t pixels, int64_t vectors, const Target& target) {
  if (target.tileOperands == TileOperands::InGeneralRegisters) return pixels > 3 ? pixels + 1 : 1;
  if (target.tileOperands == TileOperands::BothSides) return pixels + vectors + 2;
  return std::min(pixels, vectors) + 1;
}

double tileCycles(int64_t pixels, int64_t vectors, const ProductShape& shape,
                  const Target& target) {
  if (pixels == 0 || vectors == 0) return 0;
  const auto products = static_cast<double>(pixels * vectors);
  const auto loads = static_cast<double>(pixels + vectors);
  const Costs& costs = target.costs;
  const double step = target.isMicrocontroller
                          ? products + loads
                          : std::max({products / costs.productsPerCycle,
                                      loads / costs.loadsPerCycle, costs.sumLatency}) +
                                loads / 20 + static_cast<double>(vectors) / 8;
  const double setUp = 6 + static_cast<double>(pixels) * (shape.evenPixels ? 0 : 3);
  return step * static_cast<double>(shape.depth) + products + setUp;
}

double productCycles(int64_t pixels, int64_t vectors, const ProductShape& shape,
                     const Target& target) {
  const int64_t allVectors = divideUp(shape.channels, target.lanes);
  const auto strip = [&](int64_t width) {
    const int64_t tiles = shape.pixels / pixels;
    return static_cast<double>(tiles) * tileCycles(pixels, width, shape, target) +
           tileCycles(shape.pixels % pixels, width, shape, target);
  };
  const int64_t blocks = allVectors / vectors;
  return static_cast<double>(shape.groups) *
         (static_cast<double>(blocks) * strip(vectors) + strip(allVectors % vectors));
}

// Neither type of 16 bits holds all of the other.
DType widerOf(DType a, DType b) {
  if (a != b && bitsOf(a) == bitsOf(b)) return DType::F32;
  return bitsOf(a) > bitsOf(b) ? a : b;
}

// Fetching ahead pays where a few tiles share each block of large weights.
int64_t fetchBytesOf(const ProductShape& shape, int64_t matrices, const Tile& tile, int64_t chunk,
                     const Target& target) {
  constexpr int64_t kMostTiles = 40, kLeastPixels = 4, kLineBytes = 64;
  const int64_t tiles = divideUp(std::min(chunk, shape.pixels), tile.pixels);
  if (target.isMicrocontroller || shape.pixels < kLeastPixels || tiles > kMostTiles ||
      4 * shape.depth * shape.channels * shape.groups * matrices < target.level1Cache) {
    return 0;
  }
  return std::min(divideUp(4 * tile.channels, tiles), 2 * kLineBytes);
}

// Rows that are a page apart share one set of the first cache, which has few ways.
double aliasingFactor(int64_t pixels, const ProductShape& shape, const KernelRequest& request) {
  constexpr int64_t kPageFloats = 1024, kWays = 8;
  const bool aliases = shape.evenPixels && shape.depth * shape.groups % kPageFloats == 0 &&
                       pixels > kWays && kSincePacking2.contains(request.packing);
  return aliases && !request.target.isMicrocontroller ? 1.08 : 1;
}

// Whether each vector of a tile has one place among the panels, wherever the tile starts.
bool keepsToPanels(int64_t width, const ProductShape& shape, const Target& target) {
  return width % target.storedLanes() == 0 || target.storedLanes() % width == 0 ||
         width >= shape.channels;
}

// Few pixels are quickest in one tile, which takes the weights as they come from memory.
constexpr int64_t kMostPixelsOfFew = 12;
double fewFactor(int64_t pixels, const ProductShape& shape) {
  return shape.mayBeFew ? 1 + 2.0 / static_cast<double>(pixels) : 1;
}

}  // namespace

DType storedTypeOf(const Value* weights, const Value* bias) {
  const auto elementOf = [](const Value* value) {
    return value->constant()->encoding().element.value_or(DType::F32);
  };
  return widerOf(elementOf(weights), bias ? elementOf(bias) : DType::I8);
}

DType storedTypeOf(const Value* weights, const Value* bias, const KernelRequest& request,
                   StringRef form) {
  const DType own = storedTypeOf(weights, bias);
  const DType asked = request.asksFor(form) ? request.layout->element : own;
  return llvm::is_contained({DType::F16, DType::BF16, DType::F32}, asked) ? widerOf(own, asked)
                                                                          : own;
}

std::string weightTypeOf(Emitter& e, DType element) {
  if (element != DType::BF16) return str(cTypeOf(element));
  e.include("isa/upper_half.h");
  return "BFloat16";
}

Tensor narrowed(const Tensor& floats, DType element) {
  if (element == DType::F32) return floats;
  const Type type{element, floats.shape()};
  const size_t size = bytesOf(element);
  std::vector<char> bytes(type.bytes());
  for (const auto [i, x] : llvm::enumerate(floats.as<float>())) {
    if (element == DType::BF16) {
      // storeDouble's checks would make a large model's compile half as long again.
      std::memcpy(&bytes[i * size], reinterpret_cast<const char*>(&x) + size, size);
    } else {
      storeDouble(element, &bytes[i * size], x);
    }
  }
  return {type, std::move(bytes)};
}

std::string emitNarrowed(Emitter& e, DType element, const Shape& shape, Tensors sources,
                         const std::function<Tensor()>& pack) {
  const StoredArray array{Type{element, shape}.bytes(), std::move(sources),
                          [=] { return narrowed(pack(), element); }};
  return str("at<", weightTypeOf(e, element), ">(", e.store(Contents::Weights, "weights", array),
             ")");
}

CostedTile chooseTile(const ProductShape& shape, const KernelRequest& request, StringRef form) {
  const Target& target = request.target;
  const int64_t maxPixels =
      std::min({shape.pixels, shape.evenPixels ? kMostTilePixels : kMaxPointers,
                shape.mayBeFew ? kMostPixelsOfFew : request.mostTilePixels()});
  const int64_t maxVectors = std::min(divideUp(shape.channels, target.lanes), kMostTileVectors);
  const bool spansPanels = target.sharedLanes && form == kPanels;
  const int64_t block =
      request.asksFor(form) && !spansPanels ? request.layout->block : request.tile.channels;
  CostedTile best{{}, INFINITY}, asked = best;
  for (int64_t pixels = 1; pixels <= maxPixels; ++pixels) {
    for (int64_t vectors = 1; vectors <= maxVectors; ++vectors) {
      if (pixels * vectors + operandRegisters(pixels, vectors, target) > target.vectorRegisters)
        break;
      if (spansPanels && !keepsToPanels(vectors * target.lanes, shape, target)) continue;
      const CostedTile tile{{pixels, vectors * target.lanes},
                            productCycles(pixels, vectors, shape, target) *
                                aliasingFactor(pixels, shape, request) * fewFactor(pixels, shape)};
      const bool keeps = (block == 0 ? request.tile.pixels > 0 : tile.channels == block) &&
                         (request.tile.pixels == 0 || request.tile.pixels == pixels);
      if (tile.cycles < best.cycles) best = tile;
      if (keeps && tile.cycles < asked.cycles) asked = tile;
    }
  }
  return asked.pixels > 0 ? asked : best;
}

int64_t chunkPixelsOf(const ProductShape& shape, const Tile& tile, int64_t floatsPerPixel,
                      const Target& target) {
  if (target.isMicrocontroller) return roundUp(shape.pixels, tile.pixels);
  const int64_t weightBytes = 4 * shape.depth * shape.channels * shape.groups;
  const int64_t budget =
      weightBytes <= target.level2Cache / 4 ? target.level1Cache / 2 : target.level2Cache / 2;
  const int64_t chunks = divideUp(shape.pixels * 4 * floatsPerPixel, budget);
  return roundUp(divideUp(shape.pixels, chunks), tile.pixels);
}

double streamingCycles(int64_t weightBytes, int64_t passes, const Target& target) {
  if (target.isMicrocontroller) return 0;
  const double again = weightBytes > target.level2Cache / 2 ? target.costs.reread : 0;
  return static_cast<double>(weightBytes) *
         (target.costs.firstRead + again * static_cast<double>(passes - 1));
}

Type packedTypeOf(const ProductShape& shape, const Target& target) {
  return {DType::F32,
          {shape.groups, shape.depth + 1, roundUp(shape.channels, target.storedLanes())}};
}

Tensor packWeights(const ProductShape& shape, int64_t block, const WeightSource& source,
                   const Target& target) {
  const Ints& strides = source.strides;
  const std::vector<int64_t> rows =
      stridedOffsets(source.depthShape, ArrayRef(strides).drop_front(2));
  const Type type = packedTypeOf(shape, target);
  std::vector<char> bytes(type.bytes());
  auto* to = reinterpret_cast<float*>(bytes.data());
  for (int64_t group = 0; group < shape.groups; ++group) {
    for (int64_t first = 0; first < shape.channels; first += block) {
      const int64_t count = std::min(block, shape.channels - first);
      const float* from =
          source.weights.as<float>().data() + group * strides[0] + first * strides[1];
      if (source.bias)
        std::copy_n(&source.bias->as<float>()[group * shape.channels + first], count, to);
      to += roundUp(count, target.storedLanes());
      for (const int64_t row : rows) {
        for (int64_t c = 0; c < count; ++c) to[c] = from[row + c * strides[1]];
        to += roundUp(count, target.storedLanes());
      }
    }
  }
  return {type, std::move(bytes)};
}

WeightLayout panelLayoutOf(const Layer& layer, const Tile& tile, const KernelRequest& request) {
  if (!layer.input(1)->constant() || (layer.is(ops::MatMul) && isBatched(layer))) return {};
  const Value* bias = separateBiasOf(layer) ? nullptr : layer.input(2);
  return {kPanels.str(), storedTypeOf(layer.input(1), bias, request, kPanels),
          request.target.sharedLanes ? request.target.storedLanes() : tile.channels};
}

std::string emitPanels(Emitter& e, const ProductShape& shape, const WeightLayout& layout,
                       const WeightSource& source) {
  Tensors sources{source.weights};
  if (source.bias) sources.push_back(*source.bias);
  return emitNarrowed(
      e, layout.element, packedTypeOf(shape, e.target()).shape, sources,
      [=, target = e.target()] { return packWeights(shape, layout.block, source, target); });
}

std::string emitPanels(Emitter& e, const Layer& matmul, const WeightLayout& layout) {
  const Value *right = matmul.input(1), *bias = matmul.input(2);
  WeightSource source{*right->constant(), {right->dim(-2)}, {0, 1, right->dim(-1)}};
  if (bias && bias->constant()) source.bias = *bias->constant();
  return emitPanels(e, {1, right->dim(-2), right->dim(-1)}, layout, source);
}

Members productMembers(const Geometry& geometry, const ProductShape& shape, const Tile& tile,
                       const ProductOperands& operands, int64_t tail, const Target& target) {
  const int64_t inChannels = shape.depth / geometry.taps();
  const int64_t floatsPerPixel = inChannels * shape.groups * geometry.x.stride * geometry.y.stride;
  const int64_t chunk = chunkPixelsOf(shape, tile, floatsPerPixel, target);
  return geometry.members(operands.image)
      .constant("kGroups", shape.groups)
      .constant("kInChannels", inChannels)
      .constant("kOutChannels", shape.channels)
      .constant("kChannelStride", operands.channelStride)
      .constant("kWeightStride", operands.weightStride)
      .flag("kWraps", operands.wraps)
      .constant("kTilePixels", tile.pixels)
      .constant("kTailPixels", tail)
      .constant("kTileChannels", tile.channels)
      .constant("kChunkPixels", chunk)
      .constant("kFetchBytes", operands.weightStride
                                   ? 0
                                   : fetchBytesOf(shape, operands.matrices, tile,
                                                  tail < 0 ? tile.pixels : chunk, target));
}

}  // namespace ingot
