// Interpolation of int8 images.
#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/arguments.h"
#include "codegen/text/names.h"

namespace ingot {

namespace int8 {
namespace {

// The positions and the weights of one axis, in pairs.
Tensor resizeTable(const Op& resize, bool second) {
  const Tensor& indices = *resize.operand(1 + 2 * second)->constant();
  std::vector<int64_t> pairs;
  for (int64_t i = 0; i < indices.elements(); ++i) {
    pairs.insert(pairs.end(),
                 {indices.intAt(i), resize.operand(2 + 2 * second)->constant()->intAt(i)});
  }
  return Tensor::fromInts({DType::I32, {std::ssize(pairs)}}, pairs);
}

// Legalizing has made the two axes neighbours.
Kernel resizeKernel(const Layer& layer, const IntegerUnit& unit) {
  const Op& op = *layer.anchor;
  const int64_t first = op.get(attr::first), second = op.get(attr::second);
  const bool swapped = second < first;
  const int64_t top = std::min(first, second);
  const ArrayRef<int64_t> in = layer.input()->shape(), out = layer.output()->shape();
  const Geometry geometry{product(in.take_front(top)),
                          {in[top], out[top], op.operand(swapped ? 3 : 1)->dim(1)},
                          {in[top + 1], out[top + 1], op.operand(swapped ? 1 : 3)->dim(1)}};
  const int64_t channels = product(in.drop_front(top + 2));
  const auto emit = [=, &op](Emitter& e) {
    Members members = geometry.members(instance("Image", geometry.x.in, channels));
    members.constant("kChannels", channels).constant("kSumShift", resizeShiftOf(op));
    const Emitter::Object rescale = rescaleOf(e, op);
    e.include("int8/resize.h");
    e.call(instance("resizeInt8", e.declare("Resize", members)),
           {e.pointer(layer.input()), e.table(resizeTable(op, swapped)),
            e.table(resizeTable(op, !swapped)),
            str(instance("IntegerOutput", cTypeOf(layer.output()->dtype()),
                         instance("Image", 1, channels), rescale.type),
                "(", e.pointer(layer.output()), ", ", rescale.value, ")"),
            inputZeroOf(e, layer), multiplierOf(e, op, multiplierIn(op.attrs())), e.pixels()});
  };
  return {.name = "int8 resize",
          .cost = unit.result * static_cast<double>(layer.output()->elements() * geometry.taps()),
          .split = {.pixels = geometry.pixels(), .cells = Ints(top + 2, 1)},
          .emit = emit};
}

}  // namespace
}  // namespace int8

void addIntegerResizeKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (layer.is(ops::ScaledResize))
    kernels.push_back(int8::resizeKernel(layer, request.target.integers));
}

}  // namespace ingot
