#include "codegen/kernels/hand_off.h"

#include <cmath>

#include "codegen/plan/views.h"
#include "codegen/write/emitter.h"
#include "codegen/write/hand_off.h"
#include "codegen/write/names.h"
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

// Declares the descriptor, and calls FUNCTION_run with it, its handle and `arguments`.
void emitCall(Emitter& e, HandOff call, ArrayRef<std::string> fields, StringRef arguments) {
  Unit& unit = e.unit();
  const size_t index = unit.handOffs.size();
  const std::string value = str("{\n", indented(join(fields, ",\n"), 4), "}");
  if (unit.describesAtSetUp(call)) {
    call.descriptor = unit.declareFunction("describe", call.descriptorType(),
                                           "const unsigned char* blob", str("return ", value, ";"));
  } else {
    call.descriptor = str("kHandOff", index);
    unit.declarations +=
        str("const ", call.descriptorType(), " ", call.descriptor, " = ", value, ";\n\n");
  }
  e.check(str("context->handle_count > ", index, " &&\n      ", call.function, "_run(",
              descriptorOf(unit, call, index), ", context->handles[", index, "], ", arguments,
              ") == 0"),
          Fault::HandOffFailed);
  unit.handOffs.push_back(std::move(call));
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
  std::vector<double> scales = repeated(*stage->operand(1)->constant(), {channels}).doubles();
  for (double& scale : scales) scale = std::ldexp(scale, static_cast<int>(rescale.shift) - 32);
  return str(bounds(static_cast<double>(rescale.low), static_cast<double>(rescale.high)), ", ",
             e.unit().addConstant(Tensor::fromDoubles({DType::F32, {channels}}, scales), ""), ", ",
             inputZero, ", ", rescale.zero);
}

void emitLayer(Emitter& e, const Layer& layer, const LayerShape& shape, StringRef function) {
  const int64_t inputZero = layer.anchor->attrs().integer("pad_value", 0);
  const std::string comment = commentText(nodeName(layer));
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
      e.unit().addWeights(layer.input(1)->type().bytes(), comment,
                          [=] { return describedWeights(layer); }),
      e.unit().addConstant(describedBias(layer, shape.outChannels, inputZero), comment),
      outputStage(e, layer, shape.outChannels, inputZero)};
  const std::string input = e.pointer(layer.input());
  emitCall(e, {.function = function.str(), .layerElements = cTypeOf(shape.dtype)}, fields,
           str(input, ", ", e.pointer(layer.output())));
}

std::string describeTensor(Emitter& e, const Value* value, StringRef name = "") {
  if (!value) return "{\"\", nullptr, 0, nullptr, nullptr}";
  std::string shape = "nullptr", data = "nullptr";
  if (value->rank() > 0) shape = e.unit().declareArray("kShape", "int32_t", join(value->shape()));
  if (value->constant() && value->elements() > 0) {
    const Tensor& tensor = *value->constant();
    data = e.unit().takesBlob() ? e.unit().declareBytes("kData", tensor)
                                : e.unit().addConstant(tensor, "");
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
  const std::string table = e.unit().declareArray("kTensors", "ingot_tensor", tensors);
  const std::string fields[] = {
      stringLiteral(nodeName(layer)),
      str(inputs.size(), ", ", outputs.size(), ", ", call.attributes.size()),
      str(table, ", ", table, " + ", inputs.size(), ", ", table, " + ",
          inputs.size() + outputs.size())};
  e.statement("{");
  e.statement(str("const void* const from[] = {", inputs.empty() ? "nullptr" : join(inputs), "};"));
  e.statement(str("void* const to[] = {", join(outputs), "};"));
  emitCall(e, {.function = function.str()}, fields, "from, to");
  e.statement("}");
}

// Empty if the accelerator takes the layer.
std::string whyNotHandedOff(const Layer& layer, const Accelerator& accelerator) {
  if (!layer.anchor) return "it takes no elementwise ops";
  if (!layer.anchor->regions().empty()) return "it takes nothing inside control flow";
  const Verdict verdict = offerTo(accelerator, *layer.anchor);
  if (!verdict.layer) return verdict.refusal;
  if (layer.is(ops::Conv) && !layer.anchor->attrs().flag("channels_last")) {
    return "its channels are not last";
  }
  for (const Op* op : layer.epilogue) {
    if (!isOutputStage(*layer.anchor, *op)) return str("it has ", op->name(), " fused into it");
  }
  return layer.output()->dtype() == verdict.layer->dtype ? "" : "its sums are not requantized";
}

}  // namespace

std::optional<Kernel> handOffKernel(const Layer& layer, const CodegenOptions& options) {
  if (layer.is(ops::Extern)) {
    require(!options.inRegion, "an extern op cannot be inside an If, Loop or Scan");
    const std::string function = "extern_" + identifierFrom(layer.op->attrs().word("name"), "op");
    return Kernel{.name = function, .split = {.divisible = false}, .emit = [=](Emitter& e) {
                    emitExtern(e, layer, function);
                  }};
  }
  const Accelerator& accelerator = options.target.accelerator;
  if (accelerator.name.empty() || options.inRegion) return std::nullopt;
  if (!whyNotHandedOff(layer, accelerator).empty()) return std::nullopt;
  const LayerShape shape = offerTo(accelerator, *layer.anchor).layer.value();
  const std::string function = str(accelerator.name, "_", nameOf(shape.kind), "_", shape.dtype);
  return Kernel{.name = function,
                .cost = static_cast<double>(shape.macs) / options.target.lanes,
                .split = {.divisible = false},
                .emit = [=](Emitter& e) { emitLayer(e, layer, shape, function); }};
}

std::vector<Placement> placementsOf(const Plan& plan, const CodegenOptions& options) {
  const Accelerator& accelerator = options.target.accelerator;
  std::vector<Placement> placements;
  for (const Step& step : plan.steps) {
    const Op& op = *step.layer.op;
    if (isMovement(op)) continue;
    Placement& placement = placements.emplace_back();
    placement.node = op.origins.empty() ? op.name().str() : op.origins.front();
    if (handOffKernel(step.layer, options)) {
      placement.function = step.kernel().name;
    } else if (!accelerator.name.empty()) {
      placement.whyNotHandedOff = whyNotHandedOff(step.layer, accelerator);
    }
  }
  return placements;
}

}  // namespace ingot
