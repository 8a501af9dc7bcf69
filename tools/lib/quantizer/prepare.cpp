#include "tools/lib/quantizer/prepare.h"

#include "compiler/formats/formats.h"
#include "compiler/frontend/source/structure.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"
#include "tools/lib/quantizer/cells.h"
#include "tools/lib/quantizer/errors.h"
#include "tools/lib/quantizer/functions.h"
#include "tools/lib/quantizer/layers.h"
#include "tools/lib/quantizer/opsets.h"

namespace ingot::quantizer {
namespace {

void requireFloatModel(const SourceGraph& graph) {
  for (const SourceNode& node : graph.nodes) {
    const StringRef op = node.op;
    if (op.contains("uantizeLinear") || op.starts_with("QLinear") || op.ends_with("Integer") ||
        op == "MatMulNBits")
      throw Error("the model is quantized already: it has " + node.describe(),
                  "give the float model");
    for (const SourceGraph* inner : node.subgraphs()) requireFloatModel(*inner);
  }
}

// What follows from initializers alone becomes one.
void computeConstants(Network& network, const Setting& setting, const Sample& sample) {
  llvm::StringSet<> fixed{""};
  Names wanted;
  for (const SourceNode& node : network.graph().nodes) {
    const auto isFixed = [&](const std::string& x) {
      return network.constant(x) || fixed.contains(x);
    };
    if (llvm::all_of(node.inputs, isFixed) && node.subgraphs().empty() &&
        !StringRef(node.op).starts_with("Random") && !StringRef(node.op).contains("Sequence") &&
        !StringRef(node.op).starts_with("Optional")) {
      fixed.insert(node.outputs.begin(), node.outputs.end());
      continue;
    }
    llvm::copy_if(node.inputs, std::back_inserter(wanted), [&](const std::string& x) {
      return !x.empty() && fixed.contains(x) && !llvm::is_contained(wanted, x);
    });
  }
  if (wanted.empty()) return;
  const std::unique_ptr<Graph> graph = importNetwork(network, setting, sample, wanted);
  const Wiring wiring(network);
  for (const auto [name, value] : llvm::zip(wanted, graph->outputs())) {
    const std::optional<Tensor> tensor = evaluateConstant(value);
    if (!tensor) continue;
    std::ranges::replace(wiring.producers.at(name)->outputs, name, network.newName(name));
    network.setConstant(name, *tensor);
  }
  network.dropUnreadNodes();
}

Tensors outputsOf(const Network& network, const Setting& setting, const Sample& sample) {
  const std::unique_ptr<Graph> graph = importNetwork(network, setting, sample);
  return evaluate(*graph, argumentsFor(*graph, sample));
}

}  // namespace

Network readNetwork(StringRef path, const ImportOptions& options) {
  if (&formatOf(path) != &onnxFormat() || path.ends_with_insensitive(".ir"))
    throw Error("only ONNX models can be quantized",
                "export the float model to ONNX, or use the quantizer of its own framework");
  const WorkLimit limit(0);
  frontend::SourceModel model = onnxFormat().read(path, options);
  frontend::checkStructure(model);
  requireFloatModel(model.graph);
  model.opsets.try_emplace("", kOpsetOfChannels);
  Network network(std::move(model));
  llvm::erase_if(network.graph().inputs,
                 [&](const auto& input) { return network.constant(input.name); });
  return network;
}

void prepare(Network& network, const Setting& setting, const Sample& sample) {
  inlineFunctions(network);
  network.dropUnreadNodes();
  network.graph().intermediates.clear();
  raiseOpset(network, kOpsetOfChannels);
  computeConstants(network, setting, sample);
  writeOutCells(network);
  tidyLayers(network);
}

void requireSameOutputs(const Network& original, const Network& changed, const Setting& setting,
                        const Sample& sample) {
  for (const auto [output, before, after] :
       llvm::zip(original.graph().outputs, outputsOf(original, setting, sample),
                 outputsOf(changed, setting, sample))) {
    Deviation deviation;
    deviation.add(before, after);
    require(before.type() == after.type() && deviation.noise <= 1e-5 * deviation.signal + 1e-10,
            "internal error: preparing the model has changed its output ", quote(output.name));
  }
}

}  // namespace ingot::quantizer
