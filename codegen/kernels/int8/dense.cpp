// Integer convolutions and fully connected layers.

#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/integer_conv.h"
#include "codegen/kernels/int8/panels.h"
#include "codegen/layer/forms.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace int8 {
namespace {

Kernel denseKernel(const IntegerConv& conv, const PanelProduct& product) {
  const IntegerUnit& unit = *conv.unit;
  const Tile tile = product.tile;
  const DenseLayout layout = product.layout();
  Kernel kernel = conv.kernel(
      str("int", bitsOf(product.input), layout.bits() == 4 ? " by int4" : "",
          conv.weights.isMatrix ? " matmul " : " conv ", tile.pixels, "x", tile.channels),
      product.cycles(), layout.name(), tile);
  kernel.split.tilePixels = tile.pixels;
  kernel.split.endsAnywhere = true;
  kernel.split.blocks = product.groups * product.blocks();
  const bool gathers = conv.geometry.taps() > 1 || conv.isPadded();
  // A gathered window is read, written, and read again to be widened.
  kernel.split.inputCycles =
      static_cast<double>(product.pixels * layout.depth * (gathers ? 4 : 1)) * unit.input;
  kernel.split.weightCycles =
      static_cast<double>(product.groups * product.width() * layout.depth) * unit.weight;
  kernel.scratchBytes = product.scratchBytes(gathers);
  kernel.emit = [=](Emitter& e) {
    Members members = windowMembers(e, conv.layer, conv.geometry);
    product.addTo(members, e.tailOf(tile.pixels) != 0, layout.hasZeros(conv.weights))
        .constant("kInChannels", conv.layer.input()->dim(-1));
    const auto form = static_cast<int>(layout.form);
    e.include(std::array{"isa/dot.h", "isa/folded_dot.h", "isa/nibble_dot.h"}[form]);
    e.include("int8/conv.h");
    conv.call(e, "convInt8",
              str(e.declare(conv.weights.isMatrix ? "MatMul" : "Conv", members), ", ",
                  std::array{"Panel", "FoldedPanel", "NibblePanel"}[form]),
              layout);
  };
  return kernel;
}

// Weights are kept in four bits wherever they fit and that takes less room.
PanelProduct productOf(const IntegerConv& conv, const KernelRequest& request) {
  const IntegerWeights& weights = conv.weights;
  const auto as = [&](WeightForm form) {
    return PanelProduct{conv.unit,
                        conv.layer.input()->dtype(),
                        form,
                        conv.geometry.pixels(),
                        conv.groups(),
                        weights.depth(),
                        weights.channels() / conv.groups()};
  };
  const PanelProduct bytes = as(WeightForm::Bytes), nibbles = as(WeightForm::Nibbles);
  if (!kSincePacking2.contains(request.packing) || request.asksFor("blocks")) return bytes;
  if (conv.unit->nibblePanel && nibbles.depth() / 2 + 4 < bytes.depth() && weights.spanNibbles())
    return nibbles;
  // With few weights, the shift of each sum costs what folding saves. Other weights might not fold.
  const bool folds = bytes.panel().folds && conv.takesBytes() && bytes.depth() > 8 &&
                     !request.hasBlob && weights.canFold();
  return folds ? as(WeightForm::Folded) : bytes;
}

SmallVector<Geometry, 2> geometriesOfProduct(const Layer& layer) {
  if (layer.is(ops::Conv)) return geometriesOf(layer);
  const int64_t rows = layer.output()->elements() / layer.output()->dim(-1);
  return {Geometry{.y = {rows, rows}}};
}

}  // namespace
}  // namespace int8

void addIntegerLayerKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  using namespace int8;
  if (!isIntegerProduct(layer)) return;
  const IntegerWeights weights = IntegerWeights::of(layer);
  for (const Geometry& geometry : geometriesOfProduct(layer)) {
    const IntegerConv conv{layer, geometry, weights, &request.target.integers};
    if (request.leastFlash && request.target.isMicrocontroller &&
        (conv.groups() > 1 || productOf(conv, request).form != WeightForm::Nibbles)) {
      if (std::optional<Kernel> shared = sharedKernel(conv)) {
        kernels.push_back(std::move(*shared));
        continue;
      }
    }
    const size_t before = kernels.size();
    addDepthwiseKernels(conv, request, kernels);
    if (kernels.size() > before) continue;
    if (conv.unit->quads.dense && conv.takesBytes() && kSincePacking2.contains(request.packing) &&
        !request.asksFor("blocks")) {
      kernels.push_back(quadConvKernel(conv, request));
    } else {
      for (const PanelProduct& product : productOf(conv, request).tilings(request.packing))
        kernels.push_back(denseKernel(conv, product));
    }
    if (conv.takesBytes()) addWinogradKernels(conv, request, kernels);
  }
}

}  // namespace ingot
