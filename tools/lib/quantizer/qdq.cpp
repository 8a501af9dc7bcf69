#include "tools/lib/quantizer/qdq.h"

#include "tools/lib/quantizer/drift.h"
#include "tools/lib/quantizer/opsets.h"

namespace ingot::quantizer {
namespace {

class QdqWriter {
 public:
  QdqWriter(const Calibration& calibration, const Widths& widths)
      : calibration_(calibration),
        placement_(calibration.placement),
        widths_(widths),
        network_(calibration.network.copy()),
        drift_(driftOf(calibration, widths)) {
    for (const Layer& layer : calibration.layers) layers_[layer.node->name] = &layer;
  }

  Network write() {
    rewrite(network_.graph(), /*takesIntegers=*/false);
    const bool onlyBytes = !llvm::is_contained(widths_.groups, 16) &&
                           !llvm::is_contained(llvm::make_second_range(widths_.weights), 4);
    if (!onlyBytes) raiseOpset(network_, kOpsetOfWidths);
    return std::move(network_);
  }

 private:
  using Nodes = std::vector<SourceNode>;

  Scale scaleOf(const std::string& tensor) const {
    const size_t group = placement_.groupOf.at(tensor);
    return calibration_.scaleOf(group, widths_.groups[group]);
  }

  const std::string& integersOf(const std::string& tensor) {
    std::string& name = integers_[tensor];
    return name.empty() ? name = network_.newName(tensor + "_quantized") : name;
  }

  // Of `tensor` or its integers, with the scale and the zero point of its group.
  std::string convert(Nodes& nodes, StringRef op, const std::string& tensor,
                      const std::string& from, const std::string& to) {
    Names& numbers = numbers_[placement_.groupOf.at(tensor)];
    if (const Scale scale = scaleOf(tensor); numbers.empty()) {
      numbers = {
          network_.addConstant(tensor + "_scale", Tensor::filled({DType::F32, {}}, scale.step)),
          network_.addConstant(tensor + "_zero_point",
                               Tensor::fromInts({scale.dtype, {}}, scale.zero))};
    }
    return NodeWriter{network_, nodes, tensor}.add(op, {from, numbers[0], numbers[1]}, {}, to);
  }
  std::string dequantize(Nodes& nodes, const std::string& tensor, const std::string& to) {
    return convert(nodes, "DequantizeLinear", tensor, integersOf(tensor), to);
  }

  std::string byChannel(Nodes& nodes, const std::string& name, const Tensor& integers,
                        const Vector& scales, int64_t axis) {
    return NodeWriter{network_, nodes, name}.add(
        "DequantizeLinear",
        {network_.addConstant(name + "_quantized", integers),
         network_.addConstant(name + "_scale", floatsOf(scales)),
         network_.addConstant(name + "_zero_point",
                              Tensor::filled({integers.dtype(), {scales.size()}}, 0))},
        {{"axis", axis}});
  }

  void replaceWeights(Nodes& nodes, const Layer& layer) {
    const Rounded& rounded = calibration_.rounded(layer, widths_);
    if (!replaced_.contains(layer.weights)) {
      const Type type{rounded.bits == 4 ? DType::I4 : DType::I8,
                      network_.constant(layer.weights)->shape()};
      replaced_[layer.weights] =
          byChannel(nodes, layer.weights, layer.tensorOf(rounded.integers, type), rounded.scales,
                    layer.weightAxis());
    }
    const Vector scales =
        (rounded.scales.cast<float>() * scaleOf(layer.input()).step).cast<double>();
    Vector bias = vectorOf(*network_.constant(layer.bias)) + rounded.corrections;
    if (drift_.contains(layer.bias) && drift_[layer.bias].allFinite()) bias -= drift_[layer.bias];
    const Vector steps = (bias.array() / scales.array()).round().max(-INT32_MAX).min(INT32_MAX);
    replaced_[layer.bias] = byChannel(
        nodes, layer.bias,
        Tensor::fromDoubles({DType::I32, {steps.size()}}, ArrayRef(steps.data(), steps.size())),
        scales, 0);
  }

  // What the model is given, and its constants, keep their names for their own values.
  void replaceGiven(Nodes& nodes, const std::string& tensor) {
    if (!placement_.groupOf.contains(tensor) || replaced_.contains(tensor)) return;
    if (const Tensor* values = network_.constant(tensor)) {
      network_.setConstant(integersOf(tensor), scaleOf(tensor).quantized(*values));
    } else {
      convert(nodes, "QuantizeLinear", tensor, tensor, integersOf(tensor));
    }
    replaced_[tensor] = dequantize(nodes, tensor, "");
  }

  // Integers go into a cell and come out of it. An Identity takes them too, since ONNX Runtime
  // loses an output of a cell that is quantized twice.
  void add(Nodes& nodes, SourceNode node) {
    SourceGraph* cell = network_.cellOf(node);
    const bool isInteger = placement_.integerNodes.contains(node.name),
               passesIntegers = isInteger && (cell || node.op == "Identity");
    if (cell) rewrite(*cell, passesIntegers);
    if (const Layer* layer = layers_.lookup(node.name)) replaceWeights(nodes, *layer);
    for (std::string& input : node.inputs) {
      if (!isInteger) break;
      if (network_.constant(input)) replaceGiven(nodes, input);
      if (passesIntegers || replaced_.contains(input))
        input = passesIntegers ? integersOf(input) : replaced_[input];
    }
    Nodes after;
    for (std::string& output : node.outputs) {
      if (!placement_.groupOf.contains(output)) continue;
      const std::string tensor = std::exchange(
          output, passesIntegers ? integersOf(output) : network_.newName(output + "_real"));
      if (!passesIntegers) convert(after, "QuantizeLinear", tensor, output, integersOf(tensor));
      dequantize(after, tensor, tensor);
    }
    nodes.push_back(std::move(node));
    llvm::append_range(nodes, after);
  }

  void rewrite(SourceGraph& graph, bool takesIntegers) {
    Nodes nodes;
    for (const auto& input : graph.inputs) {
      takesIntegers ? void(dequantize(nodes, input.name, input.name))
                    : replaceGiven(nodes, input.name);
    }
    for (SourceNode& node : graph.nodes) add(nodes, std::move(node));
    graph.nodes = std::move(nodes);
    if (!takesIntegers) return;
    for (auto& port : llvm::concat<frontend::Declaration>(graph.inputs, graph.outputs))
      port = {integersOf(port.name), scaleOf(port.name).dtype};
  }

  const Calibration& calibration_;
  const Placement& placement_;
  const Widths& widths_;
  Network network_;
  std::map<std::string, Vector> drift_;
  llvm::StringMap<const Layer*> layers_;
  std::map<size_t, Names> numbers_;
  llvm::StringMap<std::string> integers_, replaced_;
};

}  // namespace

Network withQdqNodes(const Calibration& calibration, const Widths& widths) {
  return QdqWriter(calibration, widths).write();
}

}  // namespace ingot::quantizer
