// Integer pools.

#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/arguments.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace int8 {
namespace {

void emitAveragePool(Emitter& e, const Layer& layer, const Geometry& geometry) {
  const Op& pool = *layer.anchor;
  const auto [y, x] = countedAxesOf(pool, geometry);
  std::vector<int64_t> multipliers;
  for (int64_t n = y.isPadded() || x.isPadded() ? 0 : geometry.taps(); n <= geometry.taps(); ++n) {
    const Multiplier by = multiplierOfPool(pool, n);
    multipliers.push_back(by.value);
    if (pool.has(attr::rounding)) multipliers.push_back(by.shift);
  }
  Members members = windowMembers(e, layer, geometry);
  members.alias("CountedY", y.type()).alias("CountedX", x.type());
  e.include("int8/average_pool.h");
  e.call(instance("averagePoolInt8", e.declare("Pool", members)),
         {e.pointer(layer.input()),
          e.scaleTable("multipliers",
                       Tensor::fromInts({DType::I32, {std::ssize(multipliers)}}, multipliers)),
          emitOutput(e, Epilogue(layer), 0), inputZeroOf(e, layer), e.pixels()});
}

Kernel poolKernel(const Layer& layer, const Geometry& geometry, const IntegerUnit& unit) {
  const bool isMax = layer.anchor->get(attr::kind) == "max";
  const auto emit = [=](Emitter& e) {
    if (!isMax) return emitAveragePool(e, layer, geometry);
    e.include("int8/max_pool.h");
    e.call(
        instance("maxPoolInt8", e.declare("Pool", windowMembers(e, layer, geometry)
                                                      .alias("Out", pixelsOf(e, layer.output())))),
        {e.pointer(layer.input()), e.pointer(layer.output()), e.pixels()});
  };
  return {
      .name = "int8 pool",
      .cost = 4 * unit.product * static_cast<double>(layer.output()->elements() * geometry.taps()),
      .split = {.pixels = geometry.pixels(), .cells = Ints(layer.output()->rank() - 1, 1)},
      .rows = geometry.rowAccess(),
      .accepts = hasEvenPixels,
      .emit = emit};
}

bool isGlobalAverage(const Layer& layer, const Geometry& geometry) {
  const auto isWhole = [](const AxisGeometry& axis) {
    return axis.out == 1 && axis.taps == axis.in && !axis.isPadded() && axis.slots == 1;
  };
  return layer.anchor->get(attr::kind) == "average" && geometry.rowAccess() &&
         isWhole(geometry.y) && isWhole(geometry.x);
}

Kernel meanKernel(const Layer& layer, int64_t pixels, const IntegerUnit& unit) {
  constexpr int64_t kWidestVector = 16;
  const int64_t channels = layer.output()->elements();
  const auto emit = [=](Emitter& e) {
    const Op& pool = *layer.anchor;
    e.include("int8/mean.h");
    e.call(instance("meanInt8", e.image(layer.input(), 1), pixels, channels),
           {e.pointer(layer.input()), e.scratch(DType::I32), emitOutput(e, Epilogue(layer), 0),
            inputZeroOf(e, layer),
            multiplierOf(e, pool, multiplierOfPool(pool, pixels), "multipliers"), e.pixels()});
  };
  return {.name = "int8 mean",
          .cost = 4.1 * unit.product * static_cast<double>(channels * pixels),
          .scratchBytes = 4 * roundUp(channels, kWidestVector),
          .split = {.pixels = pixels, .pixelGrain = pixels},
          .rows = RowAccess{.accumulates = true},
          .accepts = hasEvenPixels,
          .emit = emit};
}

}  // namespace
}  // namespace int8

void addIntegerPoolKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  using namespace int8;
  if (!isIntegerPool(layer)) return;
  const IntegerUnit& unit = request.target.integers;
  for (const Geometry& geometry : geometriesOf(layer)) {
    kernels.push_back(poolKernel(layer, geometry, unit));
    if (!isGlobalAverage(layer, geometry)) continue;
    // Its one row would need all of the input at once.
    kernels.back().rows.reset();
    kernels.push_back(meanKernel(layer, geometry.taps(), unit));
  }
}

}  // namespace ingot
