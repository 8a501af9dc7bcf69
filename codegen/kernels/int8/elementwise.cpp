// Tables, quantizing, and the sums and products of integer tensors.

#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/arguments.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "compiler/ops/interpolate.h"

namespace ingot {
namespace int8 {
namespace {

Kernel byPixels(const Layer& layer, std::string name, double cyclesPerElement) {
  const Value* output = layer.output();
  return {.name = std::move(name),
          .cost = cyclesPerElement * static_cast<double>(output->elements()),
          .split = {.pixels = output->elements() / channelsOf(output),
                    .cells = Ints(std::max<int64_t>(output->rank() - 1, 0), 1)},
          .rows = RowAccess{},
          .accepts = hasEvenPixels};
}

std::string declareRuns(Emitter& e, const Layer& layer) {
  return e.declare("Runs", Members()
                               .alias("In", pixelsOf(e, layer.input()))
                               .alias("Out", pixelsOf(e, layer.output()))
                               .constant("kChannels", channelsOf(layer.output())));
}

Kernel lookupKernel(const Layer& layer, const IntegerUnit& unit) {
  Kernel kernel = byPixels(layer, "table", unit.result / 2);
  kernel.inPlace = {layer.input()};
  kernel.emit = [=](Emitter& e) {
    e.include("int8/lookup.h");
    e.call(instance("lookUp", declareRuns(e, layer)),
           {e.pointer(layer.input()), e.pointer(layer.input(1)), e.pointer(layer.output()),
            e.pixels()});
  };
  return kernel;
}

Kernel interpolateKernel(const Layer& layer, const IntegerUnit& unit) {
  Kernel kernel = byPixels(layer, "interpolated table", std::max(unit.result, 6.0));
  kernel.inPlace = ofResultType(layer, layer.input());
  kernel.emit = [=](Emitter& e) {
    e.include("int8/interpolate.h");
    e.call(instance("interpolate", declareRuns(e, layer)),
           {e.pointer(layer.input()), e.pointer(layer.input(1)), e.pointer(layer.input(2)),
            e.pointer(layer.output()), e.pixels()});
  };
  return kernel;
}

bool liesInPlanes(const Value* value, ArrayRef<int64_t> strides) {
  return value->rank() > 1 && isDense(value->shape().dropBack(), strides.drop_back());
}

Kernel quantizeKernel(const Layer& layer, const IntegerUnit& unit) {
  const Value* input = layer.input();
  Kernel kernel = byPixels(layer, "quantize", 3 * unit.result);
  kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
    return hasEvenPixels(value, strides) || (value == input && liesInPlanes(value, strides));
  };
  kernel.emit = [=](Emitter& e) {
    const bool inPlanes = !hasEvenPixels(input, e.strides(input));
    const std::string parameters =
        inPlanes ? e.declare("Planes", Members()
                                           .alias("Out", pixelsOf(e, layer.output()))
                                           .constant("kChannels", channelsOf(input))
                                           .constant("kPlaneStride", e.strides(input).back()))
                 : declareRuns(e, layer);
    e.include("int8/quantize.h");
    e.call(instance(inPlanes ? "quantizePlanes" : "quantize",
                    parameters + (Quantizing::of(*layer.anchor).tiesAway ? ", true" : "")),
           {e.pointer(input), str("read(", e.pointer(layer.input(1)), ")"),
            str("read(", e.pointer(layer.input(2)), ")"), e.pointer(layer.output()), e.pixels()});
  };
  return kernel;
}

Kernel pairKernel(const Layer& layer, const IntegerPair& pair, const IntegerUnit& unit) {
  const Value *output = layer.output(), *first = pair.first, *second = pair.second;
  Kernel kernel =
      byPixels(layer, layer.is(ops::ScaledAdd) ? "int8 add" : "int8 multiply", 2 * unit.result);
  kernel.inPlace =
      pair.repeats == 1 ? ofResultType(layer, {first, second}) : ofResultType(layer, first);
  kernel.emit = [=](Emitter& e) {
    const auto dense = [&](const Value* x) { return isDense(x->shape(), e.strides(x)); };
    const bool asOnePixel =
        e.isWhole() && pair.repeats == 1 && dense(first) && dense(second) && dense(output);
    Members members;
    members.alias("In", pixelsOf(e, first))
        .alias("Second", pixelsOf(e, second))
        .alias("Out", pixelsOf(e, output))
        .constant("kChannels", asOnePixel ? int64_t{output->elements()} : channelsOf(output))
        .constant("kRepeats", pair.repeats);
    e.include("int8/elementwise.h");
    e.call(instance("combineInt8", e.declare("Pair", members)),
           {e.pointer(first), e.pointer(second), e.pointer(output),
            pairOf(e, *layer.anchor, pair.swapped).value, asOnePixel ? "{0, 1}" : e.pixels()});
  };
  return kernel;
}

}  // namespace
}  // namespace int8

void addIntegerElementwiseKernels(const Layer& layer, const KernelRequest& request,
                                  Kernels& kernels) {
  using namespace int8;
  const IntegerUnit& unit = request.target.integers;
  if (layer.is(ops::Lookup)) kernels.push_back(lookupKernel(layer, unit));
  if (layer.is(ops::Interpolate)) kernels.push_back(interpolateKernel(layer, unit));
  if (isPlainQuantize(layer)) kernels.push_back(quantizeKernel(layer, unit));
  if (const auto pair = integerPairOf(layer)) kernels.push_back(pairKernel(layer, *pair, unit));
}

}  // namespace ingot
