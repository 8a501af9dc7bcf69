#include "tools/lib/quantizer/quantize.h"

#include "passes/pipeline.h"
#include "tools/lib/quantizer/equalize.h"
#include "tools/lib/quantizer/errors.h"
#include "tools/lib/quantizer/prepare.h"
#include "tools/lib/quantizer/qdq.h"
#include "tools/lib/quantizer/widths.h"

namespace ingot::quantizer {
namespace {

bool holdsFor(const Pin& pin, StringRef node) {
  return node.consume_front(pin.node) &&
         (node.empty() || node.starts_with("/") || pin.node.ends_with('/'));
}

llvm::StringSet<> floatNodesOf(const Network& network, ArrayRef<Pin> pins) {
  Names names;
  for (const SourceNode* node : network.nodes()) names.push_back(node->name);
  llvm::StringSet<> floats;
  for (const Pin& pin : pins) {
    auto matches = llvm::make_filter_range(
        names, [&](const std::string& name) { return holdsFor(pin, name); });
    if (matches.empty()) {
      const std::string near = suggestion(pin.node, names);
      throw Error("--layer: the model has no layer " + quote(pin.node),
                  near.empty() ? "the table that quantizing prints has their names" : near);
    }
    if (pin.staysFloat) floats.insert(matches.begin(), matches.end());
  }
  return floats;
}

void checkStates(const SourceGraph& graph, ArrayRef<StatePair> states) {
  const auto check = [](ArrayRef<frontend::Declaration> ports, const std::string& name,
                        StringRef kind) {
    Names names;
    for (const auto& port : ports) names.push_back(port.name);
    positionOfName(name, names, kind, "--state");
  };
  for (const StatePair& pair : states) {
    check(graph.outputs, pair.output, "output"), check(graph.inputs, pair.input, "input");
    require(std::ranges::count(states, pair.input, &StatePair::input) == 1, "--state: input ",
            quote(pair.input), " is given twice");
  }
}

// As the request has them, and which of them it leaves open.
std::pair<Widths, OpenWidths> widthsAskedFor(const Request& request,
                                             const Calibration& calibration) {
  const Placement& placement = calibration.placement;
  Widths widths{{}, std::vector(placement.groups.size(), request.activationBits)};
  for (const auto& tensor : calibration.network.wideTensors) {
    if (placement.groupOf.contains(tensor.first()))
      widths.groups[placement.groupOf.at(tensor.first())] = 16;
  }
  for (const Layer& layer : calibration.layers) widths.weights[layer.weights] = request.weightBits;
  llvm::StringSet<> pinnedWeights;
  std::vector<bool> isPinned(widths.groups.size());
  for (const Pin& pin : request.pins) {
    bool hasWeights = false, hasResult = false;
    for (const Layer& layer : calibration.layers) {
      if (!pin.weightBits || !holdsFor(pin, layer.node->name)) continue;
      widths.weights[layer.weights] = *pin.weightBits, hasWeights = true;
      pinnedWeights.insert(layer.weights);
    }
    for (const auto& [node, result] : placement.resultOf) {
      if (!pin.activationBits || !holdsFor(pin, node)) continue;
      const size_t group = placement.groupOf.at(result);
      widths.groups[group] = *pin.activationBits, isPinned[group] = hasResult = true;
    }
    require(hasWeights == pin.weightBits.has_value(), "--layer: ", quote(pin.node),
            " has no weights to quantize");
    require(hasResult == pin.activationBits.has_value(), "--layer: ", quote(pin.node),
            " stays float");
  }
  OpenWidths open;
  for (const auto& [name, bits] : widths.weights) {
    if (bits == 8 && !pinnedWeights.contains(name)) open.weights.push_back(name);
  }
  for (const auto [group, bits] : llvm::enumerate(widths.groups)) {
    if (bits == 8 && !isPinned[group]) open.groups.push_back(group);
  }
  return {widths, open};
}

// A row for the first node of all that ends in one rounding.
Summary summarize(const Calibration& calibration, const Widths& widths, const Network& quantized,
                  const Setting& setting, const Data& data) {
  const Placement& placement = calibration.placement;
  Summary summary{.samples = data.calls()};
  Names results;
  llvm::StringMap<Use> uses;
  for (const SourceNode* node : calibration.network.nodes()) {
    const std::string result = placement.resultOf.lookup(node->name);
    if (result.empty() || uses.contains(result)) continue;
    const size_t group = placement.groupOf.at(result);
    if (!llvm::is_contained(placement.groups[group].rounded, result)) continue;
    const auto weights = widths.weights.find(nameAt(node->inputs, 1));
    summary.layers.push_back({node->name, node->op,
                              weights == widths.weights.end() ? 0 : weights->second,
                              widths.groups[group]});
    results.push_back(result);
    Use& use = uses[result] = placement.uses.lookup(result);
    if (!use.function.empty() || !use.sum.empty())
      use.kept = calibration.scaleOf(group, widths.groups[group]).span();
  }
  const Errors errors = compare(calibration.network, quantized, uses, setting, data);
  for (auto [layer, result] : llvm::zip(summary.layers, results))
    layer.decibels = errors.tensors.at(result).decibels();
  for (const std::string& name : plainOutputsOf(quantized, setting))
    summary.outputs.push_back({name, errors.tensors.at(name).decibels()});
  summary.accuracy = errors.accuracy;
  return summary;
}

void noteWhatStaysFloat(const Network& quantized, const Setting& setting, const Sample& sample,
                        Remarks& remarks) {
  const std::unique_ptr<Graph> graph = importNetwork(quantized, setting, sample);
  const Target target = findTarget("generic");
  Remarks all;
  PassContext context{target, all};
  runPassesThrough(*graph, "lower-quantized", context);
  llvm::append_range(remarks.notes, all.notes);
}

Result quantizeWith(const Request& request, const Network& original, const Data& data,
                    const Data& test, Remarks& remarks) {
  const Setting& setting = request.setting;
  setting.progress("preparing the model");
  checkLabels(*importNetwork(original, setting, data.first()), plainOutputsOf(original, setting),
              test.labels);
  Network network = original.copy();
  prepare(network, setting, data.first());
  const llvm::StringSet<> floatNodes = floatNodesOf(network, request.pins);
  equalize(network, setting, data, request.weightBits, request.activationBits);
  requireSameOutputs(original, network, setting, data.first());

  Placement placement = place(network, floatNodes, setting, data.first());
  if (placement.groups.empty())
    throw Error("the model has no float32 layer that could be quantized",
                "layers of float16, and those inside an If or a Loop, stay as they are; export the "
                "model without those");
  const Calibration calibration(network, std::move(placement), setting, data);
  auto [widths, open] = widthsAskedFor(request, calibration);
  const auto flash = meetGoals(
      widths, open, {request.flashLimit, request.target, request.leastDecibels}, calibration);
  Network quantized = withQdqNodes(calibration, widths);

  noteWhatStaysFloat(quantized, setting, data.first(), remarks);
  Summary summary = summarize(calibration, widths, quantized, setting, test);
  summary.flashBytes = flash;
  quantized.copyConstantsIntoCells();
  quantized.dropUnreadNodes();
  quantized.model.metadata[kSummaryKey] = summary.json();
  return {std::move(quantized.model), std::move(summary)};
}

}  // namespace

Result quantize(const Request& request, Remarks& remarks) {
  // Eigen would order its sums by this machine's caches.
  Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 4 << 20);
  const Network original = inFile(request.model, [&] {
    Network network = readNetwork(request.model, request.setting.options);
    checkStates(network.graph(), request.setting.states);
    return network;
  });
  const bool hasTest = !request.test.empty();
  const Data data = readData(request.data, hasTest ? "" : request.labels, original.graph(),
                             request.setting.states);
  inFile(request.data, [&] { checkVariety(data, remarks); });
  const Data test =
      hasTest ? readData(request.test, request.labels, original.graph(), request.setting.states)
              : data;
  return inFile(request.model,
                [&] { return quantizeWith(request, original, data, test, remarks); });
}

}  // namespace ingot::quantizer
