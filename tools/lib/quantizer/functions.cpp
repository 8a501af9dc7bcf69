#include "tools/lib/quantizer/functions.h"

namespace ingot::quantizer {
namespace {

// One call's copy of a function.
struct Instance {
  Network& network;
  const SourceNode& call;
  const frontend::SourceFunction& function;
  llvm::StringMap<std::string> names = {{"", ""}};

  void rename(std::string& name) {
    const auto [found, isNew] = names.try_emplace(name);
    if (isNew) found->second = network.newName(str(call.label(), "/", name));
    name = found->second;
  }

  void bind(Attributes& attrs) const {
    for (const SourceAttr& attr : std::exchange(attrs, {})) {
      const auto* reference = std::get_if<frontend::AttrReference>(&attr.value);
      if (!reference) attrs.push_back(attr);
      for (const SourceAttr& given :
           llvm::concat<const SourceAttr>(call.attrs, function.defaults)) {
        if (!reference || given.name != reference->name) continue;
        attrs.push_back({attr.name, given.value});
        break;
      }
    }
  }

  void adapt(SourceGraph& graph) {
    for (auto& port : llvm::concat<frontend::Declaration>(graph.inputs, graph.outputs))
      rename(port.name);
    for (auto& constant : graph.initializers) rename(constant.name);
    graph.intermediates.clear();
    for (SourceNode& node : graph.nodes) {
      node.name = network.newName(str(call.label(), "/", node.label()));
      for (std::string& name : llvm::concat<std::string>(node.inputs, node.outputs)) rename(name);
      for (SourceGraph* inner : node.subgraphs()) adapt(*inner);
      bind(node.attrs);
    }
  }

  SourceGraph body() {
    SourceGraph graph = function.body.copy();
    for (const auto [index, input] : llvm::enumerate(graph.inputs))
      names[input.name] = nameAt(call.inputs, index);
    for (const auto [output, name] : llvm::zip(graph.outputs, call.outputs)) {
      if (!name.empty()) names.try_emplace(output.name, name);
    }
    adapt(graph);
    // An output that is an input, or another output.
    for (const auto [output, name] : llvm::zip(graph.outputs, call.outputs)) {
      if (!name.empty() && name != output.name)
        NodeWriter{network, graph.nodes, call.label()}.add("Identity", {output.name}, {}, name);
    }
    return graph;
  }
};

void inlineCalls(Network& network, SourceGraph& graph) {
  for (SourceNode& node : std::exchange(graph.nodes, {})) {
    if (const frontend::SourceFunction* function = network.model.calledBy(node)) {
      network.model.opsets.insert(function->opsets.begin(), function->opsets.end());
      SourceGraph body = Instance{network, node, *function}.body();
      inlineCalls(network, body);
      llvm::append_range(graph.nodes, body.nodes);
    } else {
      for (SourceGraph* inner : node.subgraphs()) inlineCalls(network, *inner);
      graph.nodes.push_back(std::move(node));
    }
  }
}

}  // namespace

void inlineFunctions(Network& network) {
  inlineCalls(network, network.graph());
  network.model.functions.clear();
}

}  // namespace ingot::quantizer
