// Layer and RMS norms on integers.
#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/arguments.h"
#include "compiler/ops/scaled_norm.h"

namespace ingot {
namespace {

Tensor gainsThenBiases(const Tensor& factors) {
  const int64_t padded = roundUp(factors.shape()[0], 16);
  std::vector<int64_t> words(2 * padded);
  for (int64_t i = 0; i < factors.elements(); ++i) words[i % 2 * padded + i / 2] = factors.intAt(i);
  return Tensor::fromInts({DType::I32, {2, padded}}, words);
}

void emitNorm(Emitter& e, const Layer& layer) {
  const Op& op = *layer.anchor;
  const NormFormat format = NormFormat::of(op);
  const std::string parameters =
      e.declare("Norm", Members()
                            .constant("kSize", layer.input()->dim(-1))
                            .flag("kCenters", op.get(attr::kind) == "layer")
                            .constant("kFractionBits", format.fractionBits));
  e.include("int8/norm.h");
  e.call(instance("normInt8", parameters),
         {e.pointer(layer.input()), e.weights(gainsThenBiases(*layer.input(1)->constant())),
          e.pointer(layer.output()), int8::inputZeroOf(e, layer),
          e.scaleNumber("extra-bits", format.extraBits),
          e.scaleNumber("epsilon", format.epsilon, DType::U64),
          e.scaleNumber("shift", Rescale::of(op).shift), int8::rescaleOf(e, op).value, e.pixels()});
}

}  // namespace

void addIntegerNormKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!layer.is(ops::ScaledNorm)) return;
  const Value* output = layer.output();
  const int64_t rows = output->elements() / output->dim(-1);
  kernels.push_back(
      {.name = "integer norm",
       .cost = 2 * request.target.integers.result * static_cast<double>(output->elements()) +
               60 * static_cast<double>(rows),
       .split = {.pixels = rows, .cells = Ints(output->rank() - 1, 1)},
       .inPlace = int8::ofResultType(layer, layer.input()),
       .emit = [=](Emitter& e) { emitNorm(e, layer); }});
}

}  // namespace ingot
