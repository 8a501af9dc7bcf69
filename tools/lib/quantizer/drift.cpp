#include "tools/lib/quantizer/drift.h"

namespace ingot::quantizer {
namespace {

// Gives each integer node a twin that rounds, but for layers, which are taken to be corrected
// already, and cells. Gives the twins of the tensors.
llvm::StringMap<std::string> addRoundingTwins(Network& network, const Calibration& calibration,
                                              const Widths& widths) {
  const Placement& placement = calibration.placement;
  llvm::StringSet<> exact;
  for (const Layer& layer : calibration.layers)
    exact.insert(layer.output), exact.insert(layer.node->outputs[0]);
  llvm::StringMap<std::string> twins;
  std::vector<SourceNode> added;
  const auto pair = [&](const std::string& tensor, const std::string& real) {
    const auto group = placement.groupOf.find(tensor);
    const bool rounds = group != placement.groupOf.end() && widths.groups[group->second] == 8;
    twins[tensor] =
        rounds ? calibration.scaleOf(group->second, 8).addRounding({network, added, tensor}, real)
               : real;
  };
  for (const auto& input : network.graph().inputs) pair(input.name, input.name);
  for (const SourceNode& node : network.graph().nodes) {
    SourceNode twin = node;
    if (placement.integerNodes.contains(node.name) && !network.cellOf(node) &&
        !exact.contains(node.outputs[0])) {
      twin.name = network.newName(node.name);
      for (std::string& input : twin.inputs) {
        if (network.constant(input) && !twins.contains(input)) pair(input, input);
        if (twins.contains(input)) input = twins[input];
      }
      for (std::string& output : twin.outputs)
        output = output.empty() ? "" : network.newName(output);
      added.push_back(twin);
    }
    for (const auto [output, real] : llvm::zip(node.outputs, twin.outputs)) pair(output, real);
  }
  llvm::append_range(network.graph().nodes, added);
  return twins;
}

}  // namespace

std::map<std::string, Vector> driftOf(const Calibration& calibration, const Widths& widths) {
  Network network = calibration.network.copy();
  const llvm::StringMap<std::string> twins = addRoundingTwins(network, calibration, widths);
  std::vector<const Layer*> layers;
  std::vector<Moments> moments;
  Names errors;
  for (const Layer& layer : calibration.layers) {
    const std::string twin = twins.lookup(layer.input());
    if (twin.empty() || twin == layer.input()) continue;
    layers.push_back(&layer);
    moments.emplace_back(layer, network.constant(layer.weights)->shape(), calibration.data.calls(),
                         Moments::Kind::Means);
    errors.push_back(
        NodeWriter{network, network.graph().nodes, twin}.add("Sub", {twin, layer.input()}));
  }
  if (layers.empty() || !llvm::is_contained(widths.groups, 8)) return {};
  forEachReading(network, errors, calibration.setting, calibration.data, "correcting biases",
                 [&](const Readings& readings) {
                   for (auto [layer, sums, error] : llvm::zip(layers, moments, errors))
                     sums.add(*layer, readings.at(error));
                 });
  std::map<std::string, Vector> drift;
  for (const auto [layer, sums] : llvm::zip(layers, moments))
    drift[layer->bias] = sums.meanResults(layer->matrixOf(*network.constant(layer->weights)));
  return drift;
}

}  // namespace ingot::quantizer
