// What float convolutions and matrix products share: the choice of tile, and the packed weights.
#pragma once

#include "codegen/kernels/geometry.h"
#include "codegen/write/emitter.h"

namespace ingot {

// For each group, `pixels` by `depth` inputs times `depth` by `channels` weights.
struct ProductShape {
  int64_t pixels, depth, channels, groups = 1;
  bool evenPixels = true;  // Whether one pointer reaches all the pixels of a tile.
};

struct Tile {
  int64_t pixels = 1, channels = 1;
  double cycles = 0;  // For the whole product.
};

Tile chooseTile(const ProductShape& shape, const Target& target);

// How many pixels each block of weights should pass over before the next block takes its turn.
int64_t chunkPixelsOf(const ProductShape& shape, const Tile& tile, int64_t floatsPerPixel,
                      const Target& target);

// Quantized weights of a float layer come as floats that are all int8 values, and are stored so.
bool areBytes(const Tensor& floats);
std::string emitAsBytes(Emitter& e, const Shape& shape, const std::function<Tensor()>& pack);
// The smallest type that holds them exactly; `bias` may be null.
DType storedTypeOf(const Tensor& weights, const Tensor* bias, const CodegenOptions& options);

// The time that a layer waits for its weights, when it goes through them so many times.
double streamingCycles(int64_t weightBytes, int64_t passes, const Target& target);

struct WeightSource {
  Tensor weights;
  Ints depthShape, strides;
  std::optional<Tensor> bias = {};
};

Type packedTypeOf(const ProductShape& shape, const Target& target);
Tensor packWeights(const ProductShape& shape, const Tile& tile, const WeightSource& source,
                   const Target& target);

// Packs weights that are [groups, channels, depth...] under `strides`; `bias` may be null. The
// depth axes are flattened in their order.
std::string emitPackedWeights(Emitter& e, const ProductShape& shape, const Tile& tile,
                              const Tensor& weights, const Ints& depthShape, const Ints& strides,
                              const Tensor* bias);

struct ProductOperands {
  std::string image;  // The input's Image type.
  int64_t channelStride = 1;
  int64_t weightStride = 0;  // 0 for packed weights.
  bool wraps = false;        // Whether a tile may run over the end of the input's ring.
};

// The members that runtime/float/conv.h takes.
Members productMembers(const Geometry& geometry, const ProductShape& shape, const Tile& tile,
                       const ProductOperands& operands, int64_t tail, const Target& target);

}  // namespace ingot
