#include "codegen/kernels/general/hand_off.h"

#include <cmath>

#include "codegen/kernels/emitter.h"
#include "codegen/layer/forms.h"
#include "codegen/text/names.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/extern.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

std::string braced(StringRef items) { return str("{", items, "}"); }

std::string nodeName(const Layer& layer) {
  return layer.anchor->origins.empty() ? "" : layer.anchor->origins.front();
}

// With the output channels first, and the input channels last.
Tensor describedWeights(const Layer& layer) {
  const Tensor& weights = *layer.input(1)->constant();
  return transposed(weights,
                    layer.is(ops::Conv) ? channelsLastPerm(weights.type().rank()) : Ints{1, 0});
}

// The IR's integer bias has the input's zero point folded in, and the descriptor's has not.
Tensor describedBias(const Layer& layer, int64_t channels, int64_t inputZero) {
  const Type type{layer.anchor->result()->dtype(), {channels}};
  Tensor bias = layer.input(2) ? *layer.input(2)->constant() : Tensor::filled(type, 0);
  if (inputZero == 0) return bias;
  std::vector<int64_t> sums = bias.ints();
  const Tensor weights = describedWeights(layer);
  for (int64_t i = 0; i < weights.elements(); ++i) {
    sums[i / (weights.elements() / channels)] += inputZero * weights.intAt(i);
  }
  return Tensor::fromInts(type, sums);
}

// The fields from output_min on.
std::string outputStage(Emitter& e, const Layer& layer, int64_t channels, int64_t inputZero) {
  const Op* stage = layer.epilogue.empty() ? nullptr : layer.epilogue.front();
  const auto bounds = [](double low, double high) {
    const auto literal = [](double x) {
      if (std::isinf(x)) return str(x < 0 ? "-" : "", "INFINITY");
      return floatLiteral(static_cast<float>(x));
    };
    return str(literal(low), ", ", literal(high));
  };
  if (!stage || stage->is(ops::Relu)) {
    return bounds(stage ? 0 : -INFINITY, INFINITY) + ", nullptr, 0, 0";
  }
  if (stage->is(ops::Clip)) {
    const auto bound = [&](size_t i) { return stage->operand(i)->constant()->doubleAt(0); };
    return bounds(bound(1), bound(2)) + ", nullptr, 0, 0";
  }
  const Rescale rescale = Rescale::of(*stage);
  std::vector<double> scales;
  for (const Multiplier by : multipliersIn(*stage->operand(1)->constant()))
    scales.push_back(rescale.worthOf(by));
  return str(bounds(static_cast<double>(rescale.low), static_cast<double>(rescale.high)), ", ",
             e.store(Contents::Weights, "scales",
                     StoredArray::of(Tensor::fromDoubles({DType::F32, {channels}}, scales))),
             ", ", inputZero, ", ", rescale.zero);
}

void emitLayer(Emitter& e, const Layer& layer, const LayerShape& shape, StringRef function) {
  const int64_t inputZero = layer.anchor->get(attr::padValue);
  const Tensor& weights = *layer.input(1)->constant();
  const ArrayRef<int64_t> pads = shape.pads;
  e.include("scalar.h");  // For INFINITY.
  std::vector<std::string> pairs;
  for (const ArrayRef<int64_t> pair : std::initializer_list<ArrayRef<int64_t>>{
           shape.input, shape.output, shape.kernel, shape.strides, shape.dilations,
           pads.take_front(2), pads.take_back(2)}) {
    pairs.push_back(braced(join(pair)));
  }
  const std::string fields[] = {
      stringLiteral(nodeName(layer)),
      join(Ints{shape.batch, shape.inChannels, shape.outChannels, shape.groups}),
      join(pairs),
      e.store(Contents::Weights, "weights",
              {weights.type().bytes(), {weights}, [=] { return describedWeights(layer); }}),
      e.store(Contents::Weights, "bias",
              StoredArray::of(describedBias(layer, shape.outChannels, inputZero))),
      outputStage(e, layer, shape.outChannels, inputZero)};
  const std::string input = e.pointer(layer.input());
  e.handOff({.function = function.str(), .layerElements = cTypeOf(shape.dtype)}, fields,
            str(input, ", ", e.pointer(layer.output())));
}

std::string describeTensor(Emitter& e, const Value* value, StringRef name = "") {
  if (!value) return "{\"\", nullptr, 0, nullptr, nullptr}";
  std::string shape = "nullptr", data = "nullptr";
  if (value->rank() > 0) shape = e.declareArray("kShape", "int32_t", join(value->shape()));
  if (value->constant() && value->elements() > 0) {
    data = e.store(Contents::Code, "", StoredArray::of(*value->constant()));
  }
  return braced(str(stringLiteral(name), ", \"", value->dtype(), "\", ", value->rank(), ", ", shape,
                    ", ", data));
}

void emitExtern(Emitter& e, const Layer& layer, StringRef function) {
  const ExternCall call = ExternCall::of(*layer.anchor);
  std::vector<std::string> tensors, inputs, outputs;
  const auto add = [&](const Value* value, std::vector<std::string>& pointers) {
    tensors.push_back(describeTensor(e, value));
    pointers.push_back(value && value->elements() > 0 ? e.pointer(value) : "nullptr");
  };
  for (const Value* input : call.inputs) add(input, inputs);
  for (const Value* output : layer.op->results()) add(output, outputs);
  for (const auto& [name, value] : call.attributes) {
    tensors.push_back(describeTensor(e, value, name));
  }
  const std::string table = e.declareArray("kTensors", "ingot_tensor", tensors);
  const std::string fields[] = {
      stringLiteral(nodeName(layer)),
      str(inputs.size(), ", ", outputs.size(), ", ", call.attributes.size()),
      str(table, ", ", table, " + ", inputs.size(), ", ", table, " + ",
          inputs.size() + outputs.size())};
  e.statement("{");
  e.statement(str("const void* const from[] = {", inputs.empty() ? "nullptr" : join(inputs), "};"));
  e.statement(str("void* const to[] = {", join(outputs), "};"));
  e.handOff({.function = function.str()}, fields, "from, to");
  e.statement("}");
}

}  // namespace

std::optional<Kernel> handOffKernel(const Layer& layer, const KernelRequest& request) {
  if (layer.is(ops::Extern)) {
    require(!request.inRegion, "an extern op cannot be inside an If, Loop or Scan");
    const std::string function = "extern_" + identifierFrom(layer.op->get(attr::name), "op");
    return Kernel{.name = function, .split = {.divisible = false}, .emit = [=](Emitter& e) {
                    emitExtern(e, layer, function);
                  }};
  }
  const Accelerator& accelerator = request.target.accelerator;
  if (request.inRegion || !isHandedOff(layer, accelerator)) return std::nullopt;
  require(!request.storesScales,
          "a layer that is handed off has its zero points in the code, so --scales blob cannot "
          "serve it");
  const LayerShape shape = offerTo(accelerator, *layer.anchor).layer.value();
  const std::string function = str(accelerator.name, "_", nameOf(shape.kind), "_", shape.dtype);
  return Kernel{.name = function,
                .cost = static_cast<double>(shape.macs) / request.target.lanes,
                .split = {.divisible = false},
                .emit = [=](Emitter& e) { emitLayer(e, layer, shape, function); }};
}

}  // namespace ingot
