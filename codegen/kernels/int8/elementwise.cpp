// Tables, quantizing, and the sums and products of int8 tensors.

#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/common.h"
#include "codegen/strides.h"

namespace ingot {
namespace int8 {
namespace {

Kernel byPixels(const Layer& layer, std::string name, double cyclesPerElement) {
  const Value* output = layer.output();
  return {.name = std::move(name),
          .cost = cyclesPerElement * static_cast<double>(output->elements()),
          .split = {.pixels = output->elements() / channelsOf(output)},
          .rows = RowAccess{},
          .accepts = hasEvenPixels};
}

std::string declareRuns(Emitter& e, const Layer& layer) {
  return e.declare("Runs", Members()
                               .alias("In", pixelsOf(e, layer.input()))
                               .alias("Out", pixelsOf(e, layer.output()))
                               .constant("kChannels", channelsOf(layer.output())));
}

Kernel lookupKernel(const Layer& layer, const Primitives& isa) {
  Kernel kernel = byPixels(layer, "table", isa.result / 2);
  kernel.inPlace = {layer.input()};
  kernel.emit = [=](Emitter& e) {
    e.include("int8/lookup.h");
    e.call(instance("lookUp", declareRuns(e, layer)),
           {e.pointer(layer.input()), e.pointer(layer.input(1)), e.pointer(layer.output()),
            e.pixels()});
  };
  return kernel;
}

Kernel quantizeKernel(const Layer& layer, const Primitives& isa) {
  Kernel kernel = byPixels(layer, "quantize", 3 * isa.result);
  kernel.emit = [=](Emitter& e) {
    e.include("int8/quantize.h");
    e.call(instance("quantize", declareRuns(e, layer)),
           {e.pointer(layer.input()), str("read(", e.pointer(layer.input(1)), ")"),
            str("read(", e.pointer(layer.input(2)), ")"), e.pointer(layer.output()), e.pixels()});
  };
  return kernel;
}

// How many pixels of `whole` in a row share each of `part`'s, if that is how it repeats.
std::optional<int64_t> repeatsOf(const Value* part, const Value* whole) {
  if (channelsOf(part) != channelsOf(whole)) return std::nullopt;
  int64_t repeats = 1;
  for (int64_t axis = 0; axis + 1 < whole->rank(); ++axis) {
    const int64_t size = part->rank() == 0 ? 1 : part->dim(axis);
    if (size > 1 && repeats > 1) return std::nullopt;
    repeats *= whole->dim(axis) / size;
  }
  return repeats;
}

std::optional<Kernel> pairKernel(const Layer& layer, const Primitives& isa) {
  const Value* output = layer.output();
  const bool swapped = layer.input(0)->shape() != output->shape();
  const Value *first = layer.input(swapped), *second = layer.input(!swapped);
  const std::optional<int64_t> repeats = repeatsOf(second, output);
  if (first->shape() != output->shape() || !repeats) return std::nullopt;
  Kernel kernel =
      byPixels(layer, layer.is(ops::ScaledAdd) ? "int8 add" : "int8 multiply", 2 * isa.result);
  kernel.inPlace = {first};
  if (repeats == 1) kernel.inPlace.push_back(second);
  kernel.emit = [=](Emitter& e) {
    const auto dense = [&](const Value* x) { return isDense(x->shape(), e.strides(x)); };
    const bool asOnePixel =
        e.isWhole() && repeats == 1 && dense(first) && dense(second) && dense(output);
    Members members;
    members.alias("In", pixelsOf(e, first))
        .alias("Second", pixelsOf(e, second))
        .alias("Out", pixelsOf(e, output))
        .constant("kChannels", asOnePixel ? output->elements() : channelsOf(output))
        .constant("kRepeats", *repeats)
        .alias("Op", pairType(*layer.anchor, swapped));
    e.include("int8/elementwise.h");
    e.call(instance("combineInt8", e.declare("Pair", members)),
           {e.pointer(first), e.pointer(second), e.pointer(output),
            asOnePixel ? "{0, 1}" : e.pixels()});
  };
  return kernel;
}

}  // namespace
}  // namespace int8

void addIntegerElementwiseKernels(const Layer& layer, const CodegenOptions& options,
                                  Kernels& kernels) {
  using namespace int8;
  const Primitives& isa = primitivesOf(options.target);
  if (layer.is(ops::Lookup)) kernels.push_back(lookupKernel(layer, isa));
  if (layer.is(ops::Quantize) && layer.output()->dtype() == DType::I8 &&
      layer.input(1)->elements() == 1 && layer.input(2)->elements() == 1) {
    kernels.push_back(quantizeKernel(layer, isa));
  }
  if (layer.is(ops::ScaledAdd) || layer.is(ops::ScaledMul)) {
    if (std::optional<Kernel> kernel = pairKernel(layer, isa)) kernels.push_back(*kernel);
  }
}

}  // namespace ingot
