// Softmax on integers.
#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/arguments.h"

namespace ingot {

namespace int8 {
namespace {

Kernel softmaxKernel(const Layer& layer) {
  const Attrs& attrs = layer.anchor->attrs();
  const AxisSplit axes = *splitAround(layer.input()->shape().most(), attrs.get(attr::axis));
  const Extent size = layer.input()->dim(attrs.get(attr::axis));
  const auto emit = [=](Emitter& e) {
    const Tensor& table = *layer.input(1)->constant();
    const auto lines = [&] { return e.pixels() + (size.isFixed() ? "" : ", " + e.needed(size)); };
    if (layer.anchor->has(attr::rounding)) {
      e.include("int8/fixed_softmax.h");
      return e.call(instance("fixedSoftmaxInt8", axes.size, axes.inner),
                    {e.pointer(layer.input()), e.scaleTable("exponentials", table),
                     e.pointer(layer.output()), rescaleOf(e, *layer.anchor).value, lines()});
    }
    e.include("int8/softmax.h");
    e.call(
        instance("softmaxInt8", axes.size, axes.inner),
        {e.pointer(layer.input()),
         e.scaleTable("exponentials", Tensor::fromInts({DType::U32, table.shape()}, table.ints())),
         e.pointer(layer.output()),
         e.scaleNumber("unit", layer.anchor->get(attr::unit), DType::U32),
         rescaleOf(e, *layer.anchor).value, lines()});
  };
  return {.name = "int8 softmax",
          .cost = 20 * static_cast<double>(layer.output()->elements().most()),
          .split = {.pixels = axes.outer * axes.inner, .cells = Ints(attrs.get(attr::axis), 1)},
          .inPlace = ofResultType(layer, layer.input()),
          .emit = emit};
}

Tensor exponentialPlanes(const Tensor& exponentials) {
  std::vector<char> bytes;
  for (int64_t i = 0; i < 4 * 512; ++i) {
    bytes.push_back(static_cast<char>(exponentials.intAt(-i & 255) >> (i / 512 * 8)));
  }
  return {{DType::I8, {4, 512}}, std::move(bytes)};
}

void addSoftmaxRowsKernel(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  const int64_t unit = layer.anchor->get(attr::unit);
  const AxisSplit axes = *splitAround(layer.input()->shape().most(), layer.anchor->get(attr::axis));
  if (layer.op->isOpen() || axes.inner != 1 || axes.size < 64 || axes.size >= (1 << 16) ||
      unit >= (1 << 30))
    return;
  Kernel kernel = softmaxKernel(layer);
  kernel.name = "int8 softmax by vectors";
  kernel.cost = static_cast<double>(axes.outer) *
                (100 + 2 * request.target.integers.result * static_cast<double>(axes.size));
  if (request.storesScales) kernel.layout = {"byte-planes"};
  kernel.scratchBytes = 4 * axes.size;
  kernel.emit = [=](Emitter& e) {
    e.include("int8/softmax_rows.h");
    e.call(instance("softmaxRowsInt8", axes.size),
           {e.pointer(layer.input()),
            e.scaleTable("exponentials", exponentialPlanes(*layer.input(1)->constant())),
            e.pointer(layer.output()), e.scaleNumber("unit", unit, DType::U32),
            rescaleOf(e, *layer.anchor).value, e.scratch(DType::I32), e.pixels()});
  };
  kernels.push_back(std::move(kernel));
}

}  // namespace
}  // namespace int8

void addIntegerSoftmaxKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!layer.is(ops::ScaledSoftmax)) return;
  kernels.push_back(int8::softmaxKernel(layer));
  const bool allBytes = layer.input()->dtype() == DType::I8 && layer.output()->dtype() == DType::I8;
  if (allBytes && request.target.hasByteVectors() && !layer.anchor->has(attr::rounding) &&
      kSincePacking2.contains(request.packing))
    int8::addSoftmaxRowsKernel(layer, request, kernels);
}

}  // namespace ingot
