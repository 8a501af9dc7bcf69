// Float convolutions with three to five taps, with fewer multiplications, for larger weights and
// some scratch.
#include <cmath>
#include <numeric>

#include "codegen/kernels/families.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

constexpr StringRef kWinogradPanels = "winograd-panels";
constexpr int64_t kLeastTaps = 3, kMostTaps = 5;
// From this many pixels on, a layer's tensors are about as large as its transformed weights.
constexpr int64_t kManyPixels = 512;
// Keeps the slots of a patch out of each other's cache sets.
constexpr int64_t kSlotSkew = 16;

// The finite points of runtime/float/winograd.h, in its order.
std::vector<double> pointsOf(int64_t side) {
  if (side == 4) return {0, 1, -1};
  return {0, 0.625, -0.625, 1.5, -1.5};
}

// Row i evaluates the taps at point i, scaled by its Lagrange denominator. The last is infinity.
std::vector<std::vector<double>> tapTransform(const AxisGeometry& axis, int64_t side) {
  if (axis.taps == 1) return {{1}};
  std::vector<std::vector<double>> rows;
  for (const double point : pointsOf(side)) {
    double scale = 1;
    for (const double other : pointsOf(side)) scale /= other == point ? 1 : point - other;
    std::vector<double>& row = rows.emplace_back();
    for (int64_t tap = 0; tap < axis.taps; ++tap, scale *= point) row.push_back(scale);
  }
  rows.emplace_back(axis.taps).back() = 1;
  return rows;
}

int64_t positionsOf(const Geometry& geometry, int64_t side) {
  return (geometry.y.taps == 1 ? 1 : side) * (geometry.x.taps == 1 ? 1 : side);
}

int64_t outputsAlong(const AxisGeometry& axis, int64_t side) {
  return axis.taps == 1 ? 1 : side + 1 - axis.taps;
}

int64_t patchesAlong(const AxisGeometry& axis, int64_t side) {
  return divideUp(axis.out, outputsAlong(axis, side) * axis.dilation) * axis.dilation;
}

// From [out, in, taps...] to [positions, out, in].
Tensor transformWeights(const Tensor& weights, const Geometry& geometry, int64_t side) {
  const int64_t taps = geometry.taps(), filters = weights.elements() / taps;
  const Type type{DType::F32, {positionsOf(geometry, side), filters}};
  std::vector<char> bytes(type.bytes());
  const float* from = weights.as<float>().data();
  auto* to = reinterpret_cast<float*>(bytes.data());
  for (const std::vector<double>& down : tapTransform(geometry.y, side)) {
    for (const std::vector<double>& across : tapTransform(geometry.x, side)) {
      std::vector<double> factors;
      for (const double y : down) {
        for (const double x : across) factors.push_back(y * x);
      }
      for (int64_t f = 0; f < filters; ++f) {
        *to++ = static_cast<float>(
            std::inner_product(factors.begin(), factors.end(), from + f * taps, 0.0));
      }
    }
  }
  return {type, std::move(bytes)};
}

struct Winograd {
  Layer layer;
  Geometry geometry;
  Epilogue epilogue;
  int64_t side, chunk;
  ProductShape shape;  // Of one position in one chunk.
  Tile tile;
  int64_t slot;
  int64_t tasks;  // More than one: the kernel shares out its own work.

  int64_t positions() const { return positionsOf(geometry, side); }

  void emit(Emitter& e) const {
    const int64_t lanes = e.target().lanes;
    const ProductOperands operands{
        .image = instance("Image", 1, roundUp(shape.groups * shape.depth, lanes)),
        .matrices = positions()};
    const Members product = productMembers(Geometry{.x = {chunk, chunk}}, shape, tile, operands,
                                           e.tailOf(tile.pixels), e.target());
    const Members members = geometry.members(e.image(layer.input(), geometry.x.in))
                                .alias("Product", e.declare("MatMul", product))
                                .constant("kSide", side)
                                .constant("kChunk", chunk)
                                .constant("kSlot", slot);
    ProductShape all = shape;
    all.groups *= positions();
    const auto pack = [all, tile = tile, m = side, geometry = geometry,
                       weights = *layer.input(1)->constant(), target = e.target()] {
      const Ints strides{all.channels * all.depth, all.depth, 1};
      return packWeights(all, tile.channels,
                         {transformWeights(weights, geometry, m), {all.depth}, strides}, target);
    };
    const std::string parameters = e.declare("Winograd", members);
    std::vector<std::string> arguments{
        e.pointer(layer.input()),
        e.weights(packedTypeOf(all, e.target()), {*layer.input(1)->constant()}, pack),
        e.scratch(DType::F32),
        emitOutput(e, epilogue, layer.output()->rank() - 1),
        e.pixels(),
        shape.groups == 1
            ? e.blocks()
            : str("{0, ", shape.groups * divideUp(shape.channels, tile.channels), "}")};
    if (tasks == 1) {
      e.include("float/winograd.h");
      e.call(instance("winograd", parameters), arguments);
    } else {
      arguments.insert(arguments.begin(), e.context());
      e.include("float/winograd_threads.h");
      e.call(instance("winogradOnThreads", parameters, tasks), arguments);
    }
  }
};

Kernel winogradKernel(const Layer& layer, const Geometry& geometry, const Epilogue& epilogue,
                      int64_t side, const KernelRequest& request) {
  const Target& target = request.target;
  const int64_t in = layer.input()->dim(-1), out = layer.output()->dim(-1);
  const int64_t positions = positionsOf(geometry, side),
                widest = roundUp(std::max(in, out), target.lanes);
  const int64_t patches =
      geometry.batch * patchesAlong(geometry.y, side) * patchesAlong(geometry.x, side);
  const int64_t groups = layer.anchor->get(attr::groups);
  const CostedTile tile =
      chooseTile({patches, in / groups, out / groups, groups}, request, kWinogradPanels);
  // Small weights stay cached from chunk to chunk; large ones must serve many patches at a time.
  const int64_t weightBytes = 4 * positions * in * out / groups;
  const int64_t fitting =
      std::max(target.level1Cache, std::min(weightBytes, target.level2Cache) / 2) /
      (4 * positions * widest);
  const bool large = weightBytes > target.level2Cache * 2;
  const int64_t wanted = std::max(fitting, large ? 64 : tile.pixels);
  const int64_t chunks = divideUp(patches, wanted);
  const int64_t chunk = roundUp(divideUp(patches, chunks), tile.pixels);
  const bool byPhases = large && groups == 1 && !layer.isOpen() && chunks < request.ownThreads;
  const Winograd winograd{layer,
                          geometry,
                          epilogue,
                          side,
                          chunk,
                          {chunk, in / groups, out / groups, groups},
                          tile,
                          chunk * widest + kSlotSkew,
                          byPhases ? request.ownThreads : 1};

  const auto transformCycles = [&](int64_t channels) {
    const auto vectors = static_cast<double>(divideUp(channels, target.lanes));
    return static_cast<double>(patches * positions) * (0.5 + 2.5 * vectors);
  };
  Kernel kernel{
      .name = str("winograd ", outputsAlong(geometry.y, side), "x", outputsAlong(geometry.x, side)),
      .cost = tile.cycles * static_cast<double>(positions) + transformCycles(in) +
              transformCycles(out) + streamingCycles(weightBytes, chunks, target) +
              epilogue.cost(target),
      .scratchBytes = 4 * (positions + (byPhases ? positions : 1)) * winograd.slot,
      .split = {.pixels = patches,
                .tilePixels = tile.pixels,
                .blocks = groups == 1 ? divideUp(out, tile.channels) : 1,
                .divisible = !byPhases,
                .inputCycles = transformCycles(in),
                .weightCycles = streamingCycles(weightBytes, 1, target),
                .cells = patchCells(*layer.anchor, geometry, outputsAlong(geometry.y, side),
                                    outputsAlong(geometry.x, side))},
      .inPlace = epilogue.inPlace(),
      .tile = tile,
      .layout = {kWinogradPanels.str(), DType::F32, tile.channels, {side}}};
  kernel.accepts = acceptsEvenPixels(layer, epilogue);
  kernel.emit = [winograd](Emitter& e) { winograd.emit(e); };
  return kernel;
}

bool suitsWinograd(const AxisGeometry& axis) {
  return axis.taps == 1 || (axis.taps >= kLeastTaps && axis.taps <= kMostTaps && axis.stride == 1);
}

}  // namespace

void addWinogradKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  // On a microcontroller the larger weights would cost more than the time is worth.
  if (!request.winograd || request.target.isMicrocontroller || !isFloatConv(layer)) return;
  const Tensor* weights = layer.input(1)->constant();
  if (!weights) return;
  if (layer.anchor->get(attr::groups) != 1 && !kSincePacking2.contains(request.packing)) return;
  // Transformed weights are float32, and what was stored in less is meant to stay small.
  const DType stored =
      request.asksFor(kWinogradPanels) ? DType::F32 : storedTypeOf(layer.input(1), nullptr);
  const int64_t pixels = layer.output()->elements() / layer.output()->dim(-1);
  if (stored == DType::I8 || (bitsOf(stored) == 16 && pixels < kManyPixels)) return;
  if (weights->shape()[1] < request.target.lanes) return;
  const Epilogue epilogue(layer, layer.input(2));
  for (const Geometry& geometry : geometriesOf(layer)) {
    if (!suitsWinograd(geometry.y) || !suitsWinograd(geometry.x) ||
        !epilogue.fits(layer.output()->rank() - 1) || geometry.taps() == 1)
      continue;
    if (!llvm::all_of(weights->as<float>(), [](float w) { return std::isfinite(w); })) return;
    for (const int64_t side : {4, 6}) {
      if (std::max(geometry.y.taps, geometry.x.taps) >= side) continue;
      kernels.push_back(winogradKernel(layer, geometry, epilogue, side, request));
    }
  }
}

}  // namespace ingot
