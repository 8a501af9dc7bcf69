// The one kernel that a microcontroller's int8 layers share under --optimize flash.
#include "codegen/kernels/int8/integer_conv.h"
#include "codegen/layer/strides.h"

namespace ingot::int8 {
namespace {

constexpr int64_t kLeastChannels = 4, kZerosAfterWindow = 16;

// The members of the runtime's SharedLayer.
Ints shapeOf(const Emitter& e, const IntegerConv& conv, bool isDepthwise) {
  const Layer& layer = conv.layer;
  Ints numbers;
  for (const AxisGeometry& a : {conv.geometry.y, conv.geometry.x})
    numbers.append({a.allInputs(), a.slots * a.out, a.taps, a.stride, a.dilation, a.pad});
  const Value* residual = residualOf(layer);
  for (const Value* x : {layer.input(), layer.output(), residual ? residual : layer.output()}) {
    numbers.append({pixelStride(x->shape(), e.strides(x)).value(), e.ringPixels(x),
                    e.firstRingRow(x) * conv.geometry.x.in});
  }
  numbers.append({layer.input()->dim(-1), conv.weights.channels(), isDepthwise,
                  layer.anchor->get(attr::padValue)});
  return numbers;
}

}  // namespace

std::optional<Kernel> sharedKernel(const IntegerConv& conv) {
  const Layer& layer = conv.layer;
  const Geometry& geometry = conv.geometry;
  const int64_t channels = conv.weights.channels(), inputs = layer.input()->dim(-1);
  const SharedLayout layout{conv.groups() == channels && inputs == channels};
  const auto isSmall = [](const AxisGeometry& a) {
    return std::max({a.allInputs(), a.slots * a.out, a.span(), a.stride, a.pad}) <= INT16_MAX;
  };
  if (!conv.takesBytes() || !conv.rescales() || conv.weights.weights.dtype() != DType::I8 ||
      channels < kLeastChannels || (conv.groups() != 1 && !layout.isDepthwise) ||
      std::max(inputs, channels) > INT16_MAX || !isSmall(geometry.y) || !isSmall(geometry.x))
    return std::nullopt;
  const int64_t macs = geometry.pixels() * channels * conv.weights.depth();
  Kernel kernel = conv.kernel(
      "int8 shared", (layout.isDepthwise ? 10 : 5) * conv.unit->product * static_cast<double>(macs),
      layout.name());
  kernel.scratchBytes = 4 * channels + geometry.taps() * inputs + kZerosAfterWindow;
  kernel.inPlace = {};
  kernel.accepts = [](const Value* value, ArrayRef<int64_t> strides) {
    return hasEvenPixels(value, strides) && pixelStride(value->shape(), strides) <= INT16_MAX;
  };
  // A ring's pixels must fit 16 bits too.
  if (std::max(geometry.y.allInputs() * geometry.x.in, geometry.pixels()) > INT16_MAX &&
      geometry.y.slots == 1)
    kernel.rows.reset();
  kernel.emit = [=](Emitter& e) {
    const Ints numbers = shapeOf(e, conv, layout.isDepthwise);
    require(*llvm::max_element(numbers) <= INT16_MAX, "its ring is too long for --optimize flash");
    e.include("int8/shared_conv.h");
    e.include("int8/output.h");
    e.sharesKernel = true;
    e.call("sharedConvInt8",
           {e.table(Tensor::fromInts({DType::I16, {std::ssize(numbers)}}, numbers)),
            e.pointer(layer.input()), conv.packed(e, layout), outputOf(e, layer),
            e.scratch(DType::I32), e.pixels()});
  };
  return kernel;
}

}  // namespace ingot::int8
