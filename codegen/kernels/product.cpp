#include "codegen/kernels/product.h"

#include <bit>
#include <cmath>

#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

// Each pixel of a windowed tile keeps a pointer in a general register.
constexpr int64_t kMaxPointers = 8, kMaxTilePixels = 14, kMaxTileVectors = 8;

// The vector registers that a tile needs beside its sums.
int64_t operandRegisters(int64_t pixels, int64_t vectors, const Target& target) {
  // Helium holds its inputs in general registers, which leave room for few pixels' pointers.
  if (target.isa == "helium") return pixels > 3 ? pixels + 1 : 1;
  // GCC for AArch64 loads all of a step's operands ahead, and spills sums to do so.
  if (target.isa == "neon") return pixels + vectors + 2;
  return std::min(pixels, vectors) + 1;
}

double tileCycles(int64_t pixels, int64_t vectors, const ProductShape& shape,
                  const Target& target) {
  if (pixels == 0 || vectors == 0) return 0;
  const auto products = static_cast<double>(pixels * vectors);
  const auto loads = static_cast<double>(pixels + vectors);
  // A microcontroller does one thing at a time. A large core does two of each in a cycle, and a
  // sum is ready for its next term after four.
  const double step = target.level1Cache == 0 ? products + loads
                                              : std::max({products / 2, loads / 2, 4.0}) +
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

bool isHalf(float x) {
  // An f16 has 11 significant bits, the lowest of which is worth at least 2^-24.
  const float steps = x * 0x1p24f;
  return (std::bit_cast<uint32_t>(x) & 0x1FFF) == 0 && std::abs(x) <= 65504 &&
         steps == std::trunc(steps);
}

// Fetching ahead pays where a few tiles share each block of large weights.
int64_t fetchBytesOf(const ProductShape& shape, const Tile& tile, int64_t chunk,
                     const Target& target) {
  constexpr int64_t kMostTiles = 40, kLineBytes = 64;
  const int64_t tiles = divideUp(std::min(chunk, shape.pixels), tile.pixels);
  if (target.level1Cache == 0 || tiles < 2 || tiles > kMostTiles ||
      4 * shape.depth * shape.channels * shape.groups < target.level1Cache) {
    return 0;
  }
  return std::min(divideUp(4 * tile.channels, tiles), kLineBytes);
}

}  // namespace

bool areBytes(const Tensor& floats) {
  return llvm::all_of(floats.as<float>(),
                      [](float x) { return x >= -128 && x <= 127 && x == std::trunc(x); });
}

std::string emitAsBytes(Emitter& e, const Shape& shape, const std::function<Tensor()>& pack) {
  const Type type{DType::I8, shape};
  return e.weights(type, [=] { return Tensor::fromDoubles(type, pack().doubles()); });
}

DType storedTypeOf(const Tensor& weights, const Tensor* bias, const CodegenOptions& options) {
  if (areBytes(weights) && (!bias || areBytes(*bias))) return DType::I8;
  const auto areHalves = [](const Tensor& floats) {
    return llvm::all_of(floats.as<float>(), isHalf);
  };
  // Small weights would save less than the conversion's code takes.
  const bool halves = options.halfWeights && weights.elements() >= 256 && areHalves(weights) &&
                      (!bias || areHalves(*bias));
  return halves ? DType::F16 : DType::F32;
}

Tile chooseTile(const ProductShape& shape, const Target& target) {
  const int64_t maxPixels =
      std::min(shape.pixels, shape.evenPixels ? kMaxTilePixels : kMaxPointers);
  const int64_t maxVectors = std::min(divideUp(shape.channels, target.lanes), kMaxTileVectors);
  Tile best{.cycles = INFINITY};
  for (int64_t pixels = 1; pixels <= maxPixels; ++pixels) {
    for (int64_t vectors = 1; vectors <= maxVectors; ++vectors) {
      if (pixels * vectors + operandRegisters(pixels, vectors, target) > target.vectorRegisters)
        break;
      const double cycles = productCycles(pixels, vectors, shape, target);
      if (cycles < best.cycles) best = {pixels, vectors * target.lanes, cycles};
    }
  }
  return best;
}

int64_t chunkPixelsOf(const ProductShape& shape, const Tile& tile, int64_t floatsPerPixel,
                      const Target& target) {
  if (target.level1Cache == 0) return roundUp(shape.pixels, tile.pixels);
  const int64_t weightBytes = 4 * shape.depth * shape.channels * shape.groups;
  const int64_t budget =
      weightBytes <= target.level2Cache / 4 ? target.level1Cache / 2 : target.level2Cache / 2;
  const int64_t chunks = divideUp(shape.pixels * 4 * floatsPerPixel, budget);
  return roundUp(divideUp(shape.pixels, chunks), tile.pixels);
}

double streamingCycles(int64_t weightBytes, int64_t passes, const Target& target) {
  if (target.level1Cache == 0) return 0;
  const double again = weightBytes > target.level2Cache / 2 ? 0.02 : 0;
  return static_cast<double>(weightBytes) * (0.1 + again * static_cast<double>(passes - 1));
}

Type packedTypeOf(const ProductShape& shape, const Target& target) {
  return {DType::F32, {shape.groups, shape.depth + 1, roundUp(shape.channels, target.lanes)}};
}

Tensor packWeights(const ProductShape& shape, const Tile& tile, const WeightSource& source,
                   const Target& target) {
  const Ints& strides = source.strides;
  const std::vector<int64_t> rows =
      stridedOffsets(source.depthShape, ArrayRef(strides).drop_front(2));
  const Type type = packedTypeOf(shape, target);
  std::vector<char> bytes(type.bytes());
  auto* to = reinterpret_cast<float*>(bytes.data());
  for (int64_t group = 0; group < shape.groups; ++group) {
    for (int64_t first = 0; first < shape.channels; first += tile.channels) {
      const int64_t count = std::min(tile.channels, shape.channels - first);
      const float* from =
          source.weights.as<float>().data() + group * strides[0] + first * strides[1];
      if (source.bias)
        std::copy_n(&source.bias->as<float>()[group * shape.channels + first], count, to);
      to += roundUp(count, target.lanes);
      for (const int64_t row : rows) {
        for (int64_t c = 0; c < count; ++c) to[c] = from[row + c * strides[1]];
        to += roundUp(count, target.lanes);
      }
    }
  }
  return {type, std::move(bytes)};
}

std::string emitPackedWeights(Emitter& e, const ProductShape& shape, const Tile& tile,
                              const Tensor& weights, const Ints& depthShape, const Ints& strides,
                              const Tensor* bias) {
  const WeightSource source{weights, depthShape, strides,
                            bias ? std::optional(*bias) : std::nullopt};
  const auto pack = [=, target = e.target()] { return packWeights(shape, tile, source, target); };
  const Type type = packedTypeOf(shape, e.target());
  const Type stored{storedTypeOf(weights, bias, e.unit().options), type.shape};
  e.weightsDependOn(tile.channels);
  if (stored == type) return e.weights(type, pack);
  return e.weights(stored, [=] { return Tensor::fromDoubles(stored, pack().doubles()); });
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
      .constant("kFetchBytes",
                operands.weightStride ? 0 : fetchBytesOf(shape, tile, chunk, target));
}

}  // namespace ingot
