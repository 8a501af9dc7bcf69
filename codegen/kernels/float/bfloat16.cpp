// Float convolutions and matrix products that round their inputs and weights to bfloat16.
#include <llvm/ADT/APFloat.h>

#include "codegen/kernels/families.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

constexpr StringRef kPairPanels = "bfloat16-panels";
// With fewer input channels, as in an image, rounding them costs what it saves.
constexpr int64_t kLeastChannels = 8;

// From [out, depth] floats to half as many words.
Tensor pairedWeights(const Tensor& rows) {
  const auto rounded = [](float x) {
    llvm::APFloat number(x);
    bool inexact = false;
    number.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven, &inexact);
    return static_cast<uint16_t>(number.bitcastToAPInt().getZExtValue());
  };
  std::vector<char> bytes(rows.type().bytes() / 2);
  llvm::transform(rows.as<float>(), reinterpret_cast<uint16_t*>(bytes.data()), rounded);
  return {{DType::F32, {rows.elements() / 2}}, std::move(bytes)};
}

struct PairProduct {
  Layer layer;
  Geometry geometry;
  ProductShape shape;  // Its depth counts pairs.
  Tile tile;
  Epilogue epilogue;

  int64_t pairs() const { return layer.input()->dim(-1) / 2; }

  std::string emitWeights(Emitter& e) const {
    const Tensor weights = *layer.input(1)->constant();
    Tensors sources{weights};
    if (layer.input(2) && !epilogue.bias()) sources.push_back(*layer.input(2)->constant());
    const bool isConv = layer.is(ops::Conv);
    const int64_t out = layer.output()->dim(-1), taps = geometry.taps();
    return e.weights(
        packedTypeOf(shape, e.target()), sources,
        [=, shape = shape, block = tile.channels, target = e.target()] {
          const int64_t in = weights.elements() / out / taps;
          const Tensor rows = isConv ? transposed(weights.reshaped({out, in, taps}), {0, 2, 1})
                                     : transposed(weights.reshaped({in, out}), {1, 0});
          WeightSource source{
              pairedWeights(rows), {shape.depth}, {shape.channels * shape.depth, shape.depth, 1}};
          if (sources.size() > 1) source.bias = sources.back();
          return packWeights(shape, block, source, target);
        });
  }

  void emit(Emitter& e) const {
    const ProductOperands operands{instance("Image", geometry.x.in, pairs())};
    const Members members =
        productMembers(geometry, shape, tile, operands, e.tailOf(tile.pixels), e.target());
    e.include("float/bfloat16_conv.h");
    e.call(instance("convInBFloat16", e.declare("Conv", members), e.image(layer.input(), 1)),
           {e.pointer(layer.input()), emitWeights(e), e.scratch(DType::F32),
            emitOutput(e, epilogue, layer.output()->rank() - 1), e.pixels(), e.blocks()});
  }
};

Kernel pairKernel(const Layer& layer, const Geometry& geometry, const KernelRequest& request) {
  const Target& target = request.target;
  const Value* input = layer.input();
  const int64_t groups = layer.is(ops::Conv) ? layer.anchor->get(attr::groups) : 1;
  const int64_t pairs = input->dim(-1) / 2, lastAxis = layer.output()->rank() - 1;
  const ProductShape shape{geometry.pixels(), pairs / groups * geometry.taps(),
                           layer.output()->dim(-1) / groups, groups, geometry.isPointwise()};
  const CostedTile tile = chooseTile(shape, request, kPairPanels);
  const PairProduct product{layer, geometry, shape, tile, Epilogue(layer, separateBiasOf(layer))};
  const double rounding = static_cast<double>(input->elements()) / target.lanes;
  const double streaming = streamingCycles(layer.input(1)->type().bytes() / 2, 1, target);
  Kernel kernel{.name = str("bf16 ", layer.anchor->name(), " ", tile.pixels, "x", tile.channels),
                // The float matmul's cost leaves out its weights.
                .cost = tile.cycles + rounding + product.epilogue.cost(target) +
                        (layer.is(ops::Conv) ? streaming : 0),
                .scratchBytes = geometry.isPointwise()
                                    ? 4 * pairs * chunkPixelsOf(shape, tile, pairs, target)
                                    : int64_t{input->type().bytes() / 2},
                .split = {.pixels = shape.pixels,
                          .tilePixels = tile.pixels,
                          .blocks = groups * divideUp(shape.channels, tile.channels),
                          .inputCycles = rounding,
                          .weightCycles = streaming,
                          .cells = Ints(lastAxis, 1)},
                .inPlace = product.epilogue.inPlace(),
                .tile = tile,
                .layout = {kPairPanels.str(), DType::BF16, tile.channels}};
  if (geometry.isPointwise() && product.epilogue.worksByRows()) kernel.rows = RowAccess{};
  kernel.accepts = acceptsEvenPixels(layer, product.epilogue);
  kernel.isApproximate = true;
  kernel.emit = [product](Emitter& e) { product.emit(e); };
  return kernel;
}

}  // namespace

void addBFloat16Kernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  const bool isConv = isFloatConv(layer);
  if (!request.roundsToBFloat16 || !(isConv || (isFloatMatMul(layer) && !isBatched(layer)))) return;
  const Value* weights = layer.input(1);
  if (!weights->constant()) return;
  const int64_t channels = weights->dim(isConv ? 1 : -2);
  // Weights that are stored as bytes would grow.
  if (channels % 2 != 0 || channels < kLeastChannels || storedTypeOf(weights, nullptr) == DType::I8)
    return;
  const int64_t rows = layer.output()->elements() / layer.output()->dim(-1);
  const Geometry geometry = isConv ? geometriesOf(layer).front() : Geometry{.x = {rows, rows}};
  kernels.push_back(pairKernel(layer, geometry, request));
}

}  // namespace ingot
