// An integer convolution or fully connected layer, as its kernels see it.
#pragma once

#include "codegen/kernels/int8/arguments.h"
#include "codegen/kernels/int8/layouts.h"

namespace ingot::int8 {

struct IntegerConv {
  Layer layer;
  Geometry geometry;
  IntegerWeights weights;
  const IntegerUnit* unit;

  bool rescales() const { return !layer.epilogue.empty(); }
  bool addsResidual() const { return residualOf(layer); }
  bool takesBytes() const { return layer.input()->dtype() == DType::I8; }
  int64_t groups() const { return layer.anchor->get(attr::groups); }
  bool isPadded() const { return geometry.y.isPadded() || geometry.x.isPadded(); }

  Members members(const Emitter& e, int64_t block) const {
    return windowMembers(e, layer, geometry).constant("kBlock", block);
  }
  std::string padding(Emitter& e) const { return isPadded() ? inputZeroOf(e, layer) : "0"; }

  template <class Layout>
  std::string packed(Emitter& e, Layout layout) const {
    return e.weights({DType::I8, {layout.bytes(weights)}}, weights.all(),
                     [layout, data = weights] { return layout.pack(data); });
  }

  template <class Layout>
  void call(Emitter& e, StringRef function, const std::string& parameters, Layout layout) const {
    const std::string stored = packed(e, layout);
    e.call(instance(function, parameters),
           {e.pointer(layer.input()), stored, emitOutput(e, Epilogue(layer), 0), padding(e),
            e.scratch(DType::I8), e.pixels(), e.blocks()});
  }

  // With the cost of its results added to `cost`.
  Kernel kernel(std::string name, double cost, WeightLayout layout, Tile tile = {}) const {
    return {.name = std::move(name),
            .cost = cost + unit->result * static_cast<double>(layer.output()->elements()),
            .split = {.pixels = geometry.pixels(), .cells = Ints(layer.output()->rank() - 1, 1)},
            .rows = weights.isMatrix ? RowAccess{} : geometry.rowAccess(),
            .inPlace = Epilogue(layer).inPlace(),
            .accepts = hasEvenPixels,
            .tile = tile,
            .layout = std::move(layout)};
  }
};

std::optional<Kernel> sharedKernel(const IntegerConv& conv);
Kernel quadDepthwiseKernel(const IntegerConv& conv, const Target& target);
Kernel quadConvKernel(const IntegerConv& conv, const KernelRequest& request);

// Each adds what suits the layer, if anything.
void addDepthwiseKernels(const IntegerConv& conv, const KernelRequest& request, Kernels& kernels);
void addWinogradKernels(const IntegerConv& conv, const KernelRequest& request, Kernels& kernels);

}  // namespace ingot::int8
