#include "tools/lib/quantizer/switchboard.h"

namespace ingot::quantizer {

Switchboard::Switchboard(const Calibration& calibration, const Widths& widths, const Names& weights,
                         ArrayRef<size_t> groups)
    : network_(calibration.network.copy()),
      setting_(calibration.setting),
      data_(calibration.data.few(32)),
      count_(weights.size() + groups.size()),
      switches_(network_.newName("switches")),
      outputs_(plainOutputsOf(network_, setting_)) {
  forEachReading(calibration.network, outputs_, setting_, data_, "running the float model",
                 [&](const Readings& readings) { exact_.push_back(readings); });
  llvm::StringMap<std::pair<size_t, Scale>> tensors;
  for (const auto [index, group] : llvm::enumerate(groups)) {
    for (const std::string& tensor : calibration.placement.groups[group].rounded)
      tensors.try_emplace(tensor, weights.size() + index, calibration.scaleOf(group, 8));
  }
  switchTensors(network_.graph(), tensors);
  switchWeights(calibration, widths, weights);
  network_.graph().inputs.push_back({switches_, DType::Bool});
  for (Sequence& sequence : data_.sequences) {
    for (Sample& sample : sequence)
      sample.push_back(
          {switches_, Tensor::filled({DType::Bool, {static_cast<int64_t>(count_)}}, 0)});
  }
  // Once for each switch, and some times more for a search.
  runner_.emplace(network_, outputs_, setting_, data_, count_ + 32);
}

std::string Switchboard::switched(std::vector<SourceNode>& nodes, size_t number,
                                  const std::string& on, const std::string& off,
                                  const std::string& result) {
  NodeWriter out{network_, nodes, off};
  const std::string index = network_.addConstant(
      "switch", Tensor::fromInts({DType::I64, {}}, static_cast<int64_t>(number)));
  return out.add("Where", {out.add("Gather", {switches_, index}), on, off}, {}, result);
}

void Switchboard::switchWeights(const Calibration& calibration, const Widths& widths,
                                const Names& weights) {
  std::vector<SourceNode> nodes;
  llvm::StringMap<std::string> replaced;
  for (const Layer& layer : calibration.layers) {
    const auto constantsAt = [&](const Widths& chosen) {
      const Rounded& rounded = calibration.rounded(layer, chosen);
      return Names{network_.addConstant(
                       layer.weights,
                       layer.tensorOf(rounded.reals(), network_.constant(layer.weights)->type())),
                   network_.addConstant(
                       layer.bias,
                       floatsOf(vectorOf(*network_.constant(layer.bias)) + rounded.corrections))};
    };
    Names names = constantsAt(widths);
    if (const size_t number = llvm::find(weights, layer.weights) - weights.begin();
        number < weights.size()) {
      Widths narrow = widths;
      narrow.weights[layer.weights] = 4;
      for (auto [name, other] : llvm::zip(names, constantsAt(narrow)))
        name = switched(nodes, number, other, name);
    }
    replaced[layer.weights] = names[0], replaced[layer.bias] = names[1];
  }
  for (SourceNode* node : network_.nodes()) {
    for (std::string& input : node->inputs)
      input = replaced.contains(input) ? replaced[input] : input;
  }
  llvm::append_range(network_.graph().nodes, nodes);
}

void Switchboard::switchTensors(SourceGraph& graph,
                                const llvm::StringMap<std::pair<size_t, Scale>>& tensors) {
  std::vector<SourceNode> added;
  const auto rounded = [&](const std::string& tensor, const std::string& real,
                           const std::string& result) {
    const auto [number, scale] = tensors.at(tensor);
    return switched(added, number, scale.addRounding({network_, added, tensor}, real), real,
                    result);
  };
  const auto isGiven = [&](const std::string& tensor) {
    return network_.constant(tensor) ||
           llvm::any_of(graph.inputs, [&](const auto& input) { return input.name == tensor; });
  };
  for (SourceNode& node : graph.nodes) {
    if (SourceGraph* cell = network_.cellOf(node)) switchTensors(*cell, tensors);
    for (std::string& input : node.inputs) {
      if (tensors.contains(input) && isGiven(input)) input = rounded(input, input, "");
    }
    for (std::string& output : node.outputs) {
      if (!tensors.contains(output)) continue;
      const std::string tensor = std::exchange(output, network_.newName(output));
      rounded(tensor, output, tensor);
    }
  }
  llvm::append_range(graph.nodes, added);
}

std::vector<Readings> Switchboard::outputsWith(ArrayRef<size_t> on) {
  std::vector<int64_t> switches(count_);
  for (const size_t number : on) switches[number] = 1;
  std::vector<Readings> all;
  for (Sequence& sequence : data_.sequences) {
    for (Sample& sample : sequence)
      sample.back().tensor = Tensor::fromInts(sample.back().tensor.type(), switches);
    llvm::append_range(all, runner_->run(sequence));
  }
  return all;
}

std::vector<Deviation> Switchboard::between(ArrayRef<Readings> exact,
                                            ArrayRef<Readings> got) const {
  std::vector<Deviation> all(outputs_.size());
  for (const auto [x, y] : llvm::zip(exact, got)) {
    for (auto [deviation, name] : llvm::zip(all, outputs_)) deviation.add(x.at(name), y.at(name));
  }
  return all;
}

std::vector<Deviation> Switchboard::deviations(ArrayRef<size_t> on) {
  return between(exact_, outputsWith(on));
}

std::vector<double> Switchboard::costs() {
  const std::vector<Readings> allOff = outputsWith({});
  std::vector<double> all(count_);
  for (size_t number = 0; number < count_; ++number) {
    setting_.progress(str("trying widths: ", number + 1, " of ", count_));
    for (const Deviation& deviation : between(allOff, outputsWith(number)))
      all[number] += deviation.share();
  }
  return all;
}

}  // namespace ingot::quantizer
