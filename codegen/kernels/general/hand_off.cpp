#include "codegen/kernels/general/hand_off.h"

#include <cmath>

#include "codegen/kernels/emitter.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/integer_weights.h"
#include "codegen/layer/offload.h"
#include "codegen/text/names.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/extern.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/macs.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

std::string braced(StringRef items) { return str("{", items, "}"); }

std::string nodeName(const Layer& layer) {
  const Origins& origins = (layer.anchor ? layer.anchor : layer.op)->origins;
  return origins.empty() ? "" : origins.front();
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
  if (inputZero == 0) return layer.input(2) ? *layer.input(2)->constant() : Tensor::filled(type, 0);
  const IntegerWeights weights = IntegerWeights::of(layer);
  return Tensor::fromInts(type, weights.biasesFor(weights.byChannel(), -inputZero));
}

// The fields output_min and output_max. `stage` is the layer's last op.
std::string boundsOf(const Op& stage) {
  double low = stage.is(ops::Relu) ? 0 : -INFINITY, high = INFINITY;
  if (stage.is(ops::Clip)) {
    low = stage.operand(1)->constant()->doubleAt(0);
    high = stage.operand(2)->constant()->doubleAt(0);
  } else if (stage.result()->dtype() == DType::I8) {
    low = static_cast<double>(Rescale::of(stage).low);
    high = static_cast<double>(Rescale::of(stage).high);
  }
  const auto literal = [](double x) {
    return std::isinf(x) ? str(x < 0 ? "-" : "", "INFINITY") : floatLiteral(static_cast<float>(x));
  };
  return str(literal(low), ", ", literal(high));
}

const Op& lastOpOf(const Layer& layer) {
  return layer.epilogue.empty() ? *layer.anchor : *layer.epilogue.back();
}

// The fields of an ingot_layer. `suffix` ends the roles of its arrays.
std::vector<std::string> describeProduct(Emitter& e, const Layer& layer, const LayerShape& shape,
                                         int64_t inputZero, StringRef suffix = "") {
  const Tensor& weights = *layer.input(1)->constant();
  const ArrayRef<int64_t> pads = shape.pads;
  e.include("scalar.h");  // For INFINITY.
  std::vector<std::string> pairs;
  for (const ArrayRef<int64_t> pair : std::initializer_list<ArrayRef<int64_t>>{
           shape.input, shape.output, shape.kernel, shape.strides, shape.dilations,
           pads.take_front(2), pads.take_back(2)}) {
    pairs.push_back(braced(join(pair)));
  }
  const auto store = [&](StringRef role, StoredArray array) {
    return e.store(Contents::Weights, str(role, suffix), std::move(array));
  };
  const Op& stage = lastOpOf(layer);
  std::vector<std::string> fields{
      stringLiteral(nodeName(layer)),
      join(Ints{shape.batch, shape.inChannels, shape.outChannels, shape.groups}),
      join(pairs),
      store("weights",
            {weights.type().bytes(), {weights}, [=] { return describedWeights(layer); }}),
      store("bias", StoredArray::of(describedBias(layer, shape.outChannels, inputZero))),
      boundsOf(stage),
      "nullptr, 0, 0"};
  if (!stage.is(ops::Requantize)) return fields;
  const Rescale rescale = Rescale::of(stage);
  std::vector<double> scales;
  for (const Multiplier by : multipliersIn(*stage.operand(1)->constant()))
    scales.push_back(rescale.worthOf(by));
  fields.back() =
      str(store("scales",
                StoredArray::of(Tensor::fromDoubles({DType::F32, {shape.outChannels}}, scales))),
          ", ", inputZero, ", ", rescale.zero);
  return fields;
}

void emitLayer(Emitter& e, const Layer& layer, const LayerShape& shape, StringRef function) {
  const std::vector<std::string> fields =
      describeProduct(e, layer, shape, layer.anchor->get(attr::padValue));
  const std::string input = e.pointer(layer.input());
  e.handOff({.function = function.str(), .layerElements = cTypeOf(shape.dtype)}, fields,
            str(input, ", ", e.pointer(layer.output())));
}

std::string describeNode(Emitter& e, const OffloadedGraph& graph, size_t index) {
  const auto& [layer, shape, inputs, output] = graph.nodes()[index];
  const bool isSum = shape.kind == LayerKind::Add;
  const std::string fields =
      isSum ? str(stringLiteral(nodeName(layer)),
                  ", 0, 0, 0, 0, {}, {}, {}, {}, {}, {}, {}, nullptr, nullptr, ",
                  boundsOf(lastOpOf(layer)), ", nullptr, 0, 0")
            : join(describeProduct(e, layer, shape, graph.operands()[inputs[0]].zero, str(index)));
  return braced(str(isSum ? 1 : 0, ", ", braced(join(inputs)), ", ", output, ", ", braced(fields)));
}

std::string definedArray(StringRef declarator, ArrayRef<std::string> items) {
  return str("const ", declarator, "[] = {\n", indented(join(items, ",\n"), 4), "};\n");
}

void emitOffload(Emitter& e, const Op& op, StringRef function, StringRef ownCall) {
  const Graph& region = op.region();
  OffloadedGraph graph(e.target().accelerator);
  for (const Op& member : region.ops())
    require(isMovement(member) || graph.add(member), "internal error: ", member.describe(),
            " has left its graph");
  std::vector<std::string> values, nodes, inputs, outputs, from, to;
  for (const auto [index, operand] : llvm::enumerate(graph.operands())) {
    values.push_back(
        braced(str(braced(join(operand.shape)), ", ",
                   floatLiteral(static_cast<float>(graph.scaleOf(index))), ", ", operand.zero)));
    if (!operand.isInput) continue;
    inputs.push_back(str(index));
    from.push_back(e.pointer(
        op.operand(llvm::find(region.inputs(), operand.value) - region.inputs().begin())));
  }
  for (size_t i = 0; i < graph.nodes().size(); ++i) nodes.push_back(describeNode(e, graph, i));
  for (const auto [separated, result] : llvm::zip(region.outputs(), op.results())) {
    outputs.push_back(str(graph.placeOf(separated->producer()->operand(0))));
    to.push_back(e.pointer(result));
  }
  const std::string description =
      str(definedArray("ingot_value values", values), definedArray("ingot_node nodes", nodes),
          "const int32_t inputs[] = ", braced(join(inputs)),
          ", outputs[] = ", braced(join(outputs)), ";\n", "const ingot_graph graph = {",
          op.result(0)->dtype() == DType::I8 ? 1 : 0, ", ", values.size(), ", ", nodes.size(), ", ",
          inputs.size(), ", ", outputs.size(), ", values, nodes, inputs, outputs};\n");
  e.statement(str("{\n", definedArray("void* const from", from),
                  "void* const to[] = ", braced(join(to)), ";"));
  e.handOffGraph(function, description, ownCall);
  e.statement("}");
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

void checkCanHandOff(bool storesScales) {
  require(!storesScales,
          "a layer that is handed off has its zero points in the code, so --scales blob cannot "
          "serve it");
}

Kernel offloadKernel(const Op& op, const Target& target,
                     std::function<std::string(Emitter&)> callOwn) {
  const std::string function = target.accelerator.name + "_graph";
  return {.name = function,
          .cost = static_cast<double>(macsOf(op).most()) / target.lanes,
          .split = {.divisible = false},
          .emit = [=, &op, callOwn = std::move(callOwn)](Emitter& e) {
            emitOffload(e, op, function, callOwn ? callOwn(e) : "");
          }};
}

std::optional<Kernel> handOffKernel(const Layer& layer, const KernelRequest& request) {
  if (layer.is(ops::Extern)) {
    require(!request.inRegion, "an extern op cannot be inside an If, Loop or Scan");
    const std::string function = "extern_" + identifierFrom(layer.op->get(attr::name), "op");
    return Kernel{.name = function, .split = {.divisible = false}, .emit = [=](Emitter& e) {
                    emitExtern(e, layer, function);
                  }};
  }
  const Accelerator& accelerator = request.target.accelerator;
  if (request.inRegion || accelerator.takesGraphs || !isHandedOff(layer, accelerator))
    return std::nullopt;
  checkCanHandOff(request.storesScales);
  const LayerShape shape = offerTo(accelerator, *layer.anchor).layer.value();
  const std::string function = str(accelerator.name, "_", nameOf(shape.kind), "_", shape.dtype);
  return Kernel{.name = function,
                .cost = static_cast<double>(shape.macs) / request.target.lanes,
                .split = {.divisible = false},
                .emit = [=](Emitter& e) { emitLayer(e, layer, shape, function); }};
}

}  // namespace ingot
