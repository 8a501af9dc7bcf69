// Reductions, softmax and norms.
#include "compiler/ops/reduction.h"

#include <llvm/ADT/StringSwitch.h>

#include <cmath>

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/families.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "codegen/text/names.h"
#include "compiler/ops/fused.h"

namespace ingot {
namespace {

// As in the runtime. Longer sums across rows keep totals in scratch.
constexpr int64_t kLongestPlainSum = 512, kLongestPlainNorm = 4096;

double sweepCost(const Layer& layer, double cyclesPerVector, int lanes) {
  return cyclesPerVector * static_cast<double>(layer.input()->elements().most()) / lanes;
}

const char* floatCombinerOf(StringRef kind) {
  return llvm::StringSwitch<const char*>(kind)
      .Case("prod", "Product")
      .Case("max", "Largest")
      .Case("min", "Smallest")
      .Default("Sum");
}

Extent combinedCountOf(const Layer& layer) {
  const auto [shape, axes] = Grouping::of(*layer.anchor);
  return product(permute(shape, axes));
}

// With a pixel for each outer position.
Split byOuters(const Layer& layer, const AxisSplit& split) {
  return {.pixels = split.outer, .cells = cellsOf(layer.output(), split.outer)};
}

Kernel openReduce(const Layer& layer, const AxisSplit& split, const Target& target) {
  return {.name = "reduce",
          .cost = sweepCost(layer, 1, target.lanes),
          .split = byOuters(layer, split),
          .emit = [=](Emitter& e) {
            e.include("open/reduce.h");
            e.call(instance("reduceUpTo", floatCombinerOf(layer.anchor->get(attr::kind)),
                            split.size, split.inner),
                   {e.pointer(layer.input()), e.pointer(layer.output()),
                    e.needed(combinedCountOf(layer))});
          }};
}

Kernel floatReduce(const Layer& layer, const AxisSplit& split, const Target& target) {
  if (layer.op->isOpen()) return openReduce(layer, split, target);
  const StringRef kind = layer.anchor->get(attr::kind);
  const char* combine = floatCombinerOf(kind);
  const int64_t divisor = kind == "mean" ? split.size : 1;
  const Value* input = layer.input();
  const bool byColumns = split.inner > 1;
  // Its pixels are then the tensor's own.
  const bool isGlobalPool = byColumns && split.inner == input->dim(-1);
  const bool keepsTotals =
      byColumns && StringRef(combine) == "Sum" && split.size > kLongestPlainSum;
  Kernel kernel{.name = "reduce",
                .cost = sweepCost(layer, 1, target.lanes),
                .scratchBytes = keepsTotals ? 2 * split.inner * bytesOf(DType::F32) : 0,
                .split = {.pixels = byColumns ? split.outer * split.size : split.outer,
                          .pixelGrain = byColumns ? split.size : 1,
                          .cells = cellsOf(layer.output(), split.outer)}};
  if (isGlobalPool && split.outer == 1 && input->rank() >= 3 && input->dim(0) == 1) {
    kernel.rows = RowAccess{.accumulates = true};
  }
  kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
    return isGlobalPool && value == input && pixelStride(value->shape(), strides);
  };
  kernel.emit = [=](Emitter& e) {
    e.include("float/reduce.h");
    const std::string image = isGlobalPool ? e.image(input, 1) : instance("Image", 1, split.inner);
    std::vector<std::string> arguments{e.pointer(input), e.pointer(layer.output()), e.pixels()};
    if (keepsTotals) arguments.push_back(e.scratch(DType::F32));
    e.call(byColumns ? instance("reduceColumns", combine, split.size, divisor, split.inner, image)
                     : instance("reduceRows", combine, split.size, divisor),
           arguments);
  };
  return kernel;
}

void emitScalarReduce(Emitter& e, const Layer& layer, const AxisSplit& split) {
  const Attrs& attrs = layer.anchor->attrs();
  const StringRef kind = attrs.get(attr::kind);
  const std::string in = e.pointer(layer.input()), out = e.pointer(layer.output());
  e.include("reduce.h");
  const std::string open = layer.isOpen() ? ", " + e.needed(combinedCountOf(layer)) : "";
  if (layer.is(ops::ArgReduce)) {
    return e.call(instance("argReduce", split.outer, split.size, split.inner,
                           boolText(kind == "max"), boolText(attrs.get(attr::last))),
                  {in, out + open});
  }
  const DType dtype = layer.input()->dtype();
  const char* combine = llvm::StringSwitch<const char*>(kind)
                            .Case("prod", "mul")
                            .Case("max", "maximum")
                            .Case("min", "minimum")
                            .Default("add");
  e.call(instance("reduce", split.outer, split.size, split.inner),
         {in, out, literalOf(identityOf(kind, dtype)),
          instance(str("scalar::", combine), cTypeOf(dtype)) + open});
}

// Along the last axis, each of the tensor's pixels is swept on its own.
std::optional<RowAccess> rowAccessOf(const Layer& layer, const AxisSplit& split) {
  const Value* input = layer.input();
  if (input->rank() < 3 || split.inner != 1 || split.size != input->dim(-1)) return std::nullopt;
  return RowAccess{};
}

// An Image with a pixel for each outer position.
std::string outersOf(const Emitter& e, const Value* value, const AxisSplit& split) {
  return instance("Image", 1, split.size * split.inner, e.ringPixels(value));
}

std::string softmaxFunction(Emitter& e, const Layer& layer, const AxisSplit& split) {
  constexpr int64_t kShortVectors = 6, kTinySize = 4;
  const bool log = layer.anchor->get(attr::log);
  const std::string in = outersOf(e, layer.input(), split),
                    out = outersOf(e, layer.output(), split);
  const int64_t lanes = e.target().lanes;
  if (log || split.inner != 1 || split.size > kShortVectors * lanes ||
      e.target().isMicrocontroller) {
    return instance("softmax", split.size, split.inner, boolText(log), in, out);
  }
  const bool isTiny = split.size <= kTinySize && lanes % split.size == 0 &&
                      !e.ringPixels(layer.input()) && !e.ringPixels(layer.output());
  return isTiny ? instance("softmaxOfTinyRows", split.size)
                : instance("softmaxOfShortRows", split.size, in, out);
}

}  // namespace

void addReduceKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!layer.is(ops::Reduce) && !layer.is(ops::ArgReduce)) return;
  const std::optional<AxisSplit> split = splitOf(layer);
  const DType dtype = layer.input()->dtype();
  if (!split || !isNative(dtype)) return;
  if (layer.is(ops::Reduce) && dtype == DType::F32) {
    kernels.push_back(floatReduce(layer, *split, request.target));
  } else if (layer.anchor->get(attr::kind) != "mean") {
    const Split byElements{.pixels = layer.output()->elements(),
                           .cells = Ints(layer.output()->rank(), 1)};
    kernels.push_back({.name = layer.anchor->name().str(),
                       .cost = sweepCost(layer, 2, 1),
                       .split = layer.isOpen() ? byElements : Split(),
                       .emit = [=](Emitter& e) { emitScalarReduce(e, layer, *split); }});
  }
}

void addSoftmaxKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!layer.is(ops::Softmax) || layer.input()->dtype() != DType::F32) return;
  const AxisSplit split = *splitOf(layer);
  kernels.push_back({.name = "softmax",
                     .cost = sweepCost(layer, 12, request.target.lanes),
                     .split = byOuters(layer, split),
                     .rows = rowAccessOf(layer, split),
                     .inPlace = {layer.input()},
                     .emit = [=](Emitter& e) {
                       e.include("float/softmax.h");
                       e.call(softmaxFunction(e, layer, split),
                              {e.pointer(layer.input()), e.pointer(layer.output()), e.pixels()});
                     }});
}

void addNormKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatNorm(layer)) return;
  const std::optional<AxisSplit> split = splitOf(layer);
  const Epilogue epilogue(layer);
  const int64_t firstColumn = firstColumnOf(layer);
  Kernel kernel{.name = "norm",
                .cost = sweepCost(layer, 3, request.target.lanes) + epilogue.cost(request.target),
                .split = byOuters(layer, *split),
                .rows = rowAccessOf(layer, *split),
                .inPlace = {layer.input()}};
  kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
    return value != layer.input() && epilogue.accepts(value, strides, firstColumn);
  };
  kernel.emit = [=](Emitter& e) {
    const Attrs& attrs = layer.anchor->attrs();
    const char* kind = llvm::StringSwitch<const char*>(attrs.get(attr::kind))
                           .Case("layer", "Norm::kLayer")
                           .Case("rms", "Norm::kRms")
                           .Default("Norm::kL2");
    e.include("float/norm.h");
    e.call(instance("norm", kind, split->size, split->inner, outersOf(e, layer.input(), *split)),
           {e.pointer(layer.input()), floatLiteral(static_cast<float>(attrs.get(attr::epsilon))),
            emitOutput(e, epilogue, firstColumn), e.pixels()});
  };
  kernels.push_back(std::move(kernel));
}

void addGroupNormKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatGroupNorm(layer)) return;
  const Value* input = layer.input();
  const Epilogue epilogue(layer);
  const int64_t lastAxis = input->rank() - 1, channels = input->dim(-1);
  const int64_t pixels = product(input->shape().dropFront().dropBack());
  Kernel kernel{
      .name = "group norm",
      .cost = sweepCost(layer, 3, request.target.lanes) + epilogue.cost(request.target),
      .scratchBytes = (pixels > kLongestPlainNorm ? 3 : 2) * channels * bytesOf(DType::F32),
      .split = {.pixels = input->dim(0), .cells = {1}},
      .inPlace = {input}};
  kernel.accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
    return value != input && epilogue.accepts(value, strides, lastAxis);
  };
  kernel.emit = [=](Emitter& e) {
    const Attrs& attrs = layer.anchor->attrs();
    e.include("float/group_norm.h");
    e.call(instance("groupNorm", pixels, channels, channels / attrs.get(attr::groups)),
           {e.pointer(input), floatLiteral(static_cast<float>(attrs.get(attr::epsilon))),
            e.scratch(DType::F32), emitOutput(e, epilogue, lastAxis), e.pixels()});
  };
  kernels.push_back(std::move(kernel));
}

}  // namespace ingot
