// Dense and grouped float convolutions.
#include "codegen/kernels/families.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/general/copy.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

// With this few channels, reading them from planes costs less than interleaving them first.
constexpr int64_t kMaxPlanarChannels = 4;

bool acceptsInput(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  return evenStride(shape.drop_back(), strides.drop_back()) > 0 && strides.back() > 0 &&
         (strides.back() <= 2 || shape.back() <= kMaxPlanarChannels);
}

struct FloatConv {
  Layer layer;
  Geometry geometry;
  ProductShape shape;
  Tile tile;
  WeightLayout layout;  // Plain where the weights come at run time.
  Epilogue epilogue;

  bool packs() const { return !layout.form.empty(); }
  int64_t lastAxis() const { return layer.output()->rank() - 1; }

  std::string emitWeights(Emitter& e) const {
    const Value* weights = layer.input(1);
    const int64_t in = weights->dim(1), taps = geometry.taps(), out = weights->dim(0);
    if (packs()) {
      WeightSource source{
          *weights->constant(), {taps, in}, {shape.channels * shape.depth, shape.depth, 1, taps}};
      if (layer.input(2) && !epilogue.bias()) source.bias = *layer.input(2)->constant();
      return emitPanels(e, shape, layout, source);
    }
    View from = e.view(weights);
    from.strides = {1, taps, shape.depth};
    const Type rows{DType::F32, {taps, in, out}};
    emitCopy(e, {rows, from, e.scratchView(rows.shape)});
    return e.scratch(DType::F32);
  }

  void emit(Emitter& e) const {
    const Value* input = layer.input();
    const ProductOperands operands{
        e.image(input, geometry.x.in), input->dim(-1) == 1 ? 1 : e.strides(input).back(),
        packs() ? 0 : int64_t{layer.output()->dim(-1)}, e.wrapsAround(input)};
    const std::string weights = emitWeights(e);
    e.include("float/conv.h");
    const Members members =
        productMembers(geometry, shape, tile, operands, e.tailOf(tile.pixels), e.target());
    e.call(
        instance("conv", e.declare("Conv", members)),
        {e.pointer(input), weights, emitOutput(e, epilogue, lastAxis()), e.pixels(), e.blocks()});
  }

  Split split(const Target& target) const {
    return {.pixels = shape.pixels,
            .tilePixels = tile.pixels,
            .blocks = shape.groups * divideUp(shape.channels, tile.channels),
            .inputCycles = streamingCycles(layer.input()->type().bytes(), 1, target),
            .weightCycles = streamingCycles(layer.input(1)->type().bytes(), 1, target),
            .cells = Ints(lastAxis(), 1)};
  }
};

}  // namespace

void addConvKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatConv(layer)) return;
  const Value* weights = layer.input(1);
  const bool packs = weights->constant() != nullptr;
  const Epilogue epilogue(layer, separateBiasOf(layer));
  const int64_t groups = layer.anchor->get(attr::groups);
  for (const Geometry& geometry : geometriesOf(layer)) {
    const ProductShape shape{geometry.pixels(), weights->dim(1) * geometry.taps(),
                             weights->dim(0) / groups, groups, geometry.isPointwise()};
    const CostedTile tile = chooseTile(shape, request, kPanels);
    const WeightLayout layout = panelLayoutOf(layer, tile, request);
    const FloatConv conv{layer, geometry, shape, tile, layout, epilogue};
    Kernel kernel{.name = str("conv ", tile.pixels, "x", tile.channels),
                  .cost = tile.cycles + epilogue.cost(request.target) +
                          streamingCycles(weights->type().bytes(), 1, request.target),
                  .scratchBytes = packs ? 0 : int64_t{weights->type().bytes()},
                  .split = conv.split(request.target),
                  .rows = packs ? geometry.rowAccess() : std::nullopt,
                  .inPlace = epilogue.inPlace(),
                  .tile = tile,
                  .layout = layout};
    kernel.split.divisible = packs;
    kernel.accepts = [conv](const Value* value, ArrayRef<int64_t> strides) {
      return value != conv.layer.input(1) &&
             (value != conv.layer.input() || acceptsInput(value->shape(), strides)) &&
             conv.epilogue.accepts(value, strides, conv.lastAxis());
    };
    kernel.emit = [conv](Emitter& e) { conv.emit(e); };
    kernels.push_back(std::move(kernel));
  }
}

}  // namespace ingot
