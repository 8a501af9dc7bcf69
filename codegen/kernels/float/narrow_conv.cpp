// Float convolutions with very few output channels.
#include "codegen/kernels/emitter.h"
#include "codegen/kernels/families.h"
#include "codegen/kernels/geometry.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

std::string emitWeights(Emitter& e, const Layer& layer, const Geometry& geometry) {
  const Tensor weights = *layer.input(1)->constant();
  const int64_t lanes = e.target().storedLanes(), out = weights.shape()[0], in = weights.shape()[1];
  const int64_t run = geometry.x.taps * in, padded = roundUp(run, lanes),
                lines = geometry.y.taps * out;
  std::vector<float> packed(lanes + lines * padded);
  if (layer.input(2)) llvm::copy(layer.input(2)->constant()->as<float>(), packed.begin());
  const Tensor ordered =
      transposed(weights.reshaped({out, in, geometry.y.taps, geometry.x.taps}), {2, 0, 3, 1});
  for (int64_t line = 0; line < lines; ++line) {
    llvm::copy(ordered.as<float>().slice(line * run, run), &packed[lanes + line * padded]);
  }
  return e.weights(Tensor::fromFloats({std::ssize(packed)}, packed));
}

}  // namespace

void addNarrowConvKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatConv(layer) || layer.anchor->get(attr::groups) != 1) return;
  const Target& target = request.target;
  const Value *weights = layer.input(1), *bias = layer.input(2);
  const int64_t out = weights->dim(0), in = weights->dim(1), lastAxis = weights->rank() - 1;
  if (!weights->constant() || (bias && !bias->constant()) || 2 * out > target.storedLanes() ||
      out > target.leastLanes()) {
    return;
  }
  const Epilogue epilogue(layer);
  for (const Geometry& geometry : geometriesOf(layer)) {
    if (geometry.x.dilation != 1) continue;
    const int64_t tile =
        std::min({(target.vectorRegisters - 1 - out) / out, 8 / out + 1, geometry.x.out});
    const int64_t steps = geometry.y.taps * divideUp(geometry.x.taps * in, target.lanes);
    // A pixel that is alone in its tile waits for each sum in turn.
    const int64_t alone =
        std::min(geometry.x.out, (geometry.x.taps - 1) / geometry.x.stride + tile / 2);
    const double step = 0.6 * static_cast<double>(out) +
                        4.0 * static_cast<double>(alone) / static_cast<double>(geometry.x.out);
    Kernel kernel{.name = "narrow conv",
                  .cost = static_cast<double>(geometry.pixels()) *
                              (static_cast<double>(steps) * step + 4.0 * static_cast<double>(out)) +
                          epilogue.cost(target),
                  .split = {.pixels = geometry.pixels(),
                            .pixelGrain = geometry.x.out,
                            .cells = Ints(lastAxis, 1)},
                  .rows = geometry.rowAccess(),
                  .inPlace = epilogue.inPlace(),
                  .layout = {"window-rows", DType::F32, 0, {geometry.x.taps}}};
    kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
      return value != layer.input() && epilogue.accepts(value, strides, lastAxis);
    };
    kernel.emit = [=](Emitter& e) {
      const Members members = geometry.members(e.image(layer.input(), geometry.x.in))
                                  .constant("kInChannels", in)
                                  .constant("kOutChannels", out)
                                  .constant("kTilePixels", tile);
      e.include("float/narrow_conv.h");
      e.call(instance("narrowConv", e.declare("Conv", members)),
             {e.pointer(layer.input()), emitWeights(e, layer, geometry),
              emitOutput(e, epilogue, lastAxis), e.pixels()});
    };
    kernels.push_back(std::move(kernel));
  }
}

}  // namespace ingot
