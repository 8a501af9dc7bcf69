#include "compiler/frontend/source/prune.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

namespace ingot::frontend {
namespace {

using NameSet = llvm::StringSet<>;

// Drops the results of an If, and the rows of a Loop, that nothing reads.
void pruneResults(SourceNode& node, const NameSet& read) {
  const bool isLoop = node.op == "Loop";
  if (!node.domain.empty() || !(isLoop ? node.inputs.size() >= 2 : node.op == "If")) return;
  // A loop's body gives its condition first, and reads what it carries.
  const size_t offset = isLoop ? 1 : 0, carried = isLoop ? node.inputs.size() - 2 : 0;
  const auto subgraphs = node.subgraphs();
  const auto fits = [&](const SourceGraph* graph) {
    return graph->outputs.size() == node.outputs.size() + offset;
  };
  if (subgraphs.size() != node.attrs.size() || !llvm::all_of(subgraphs, fits)) return;
  node.name = node.label();
  for (size_t index = node.outputs.size(); index-- > carried;) {
    if (read.contains(node.outputs[index])) continue;
    node.outputs.erase(node.outputs.begin() + index);
    for (SourceGraph* graph : subgraphs)
      graph->outputs.erase(graph->outputs.begin() + offset + index);
  }
}

void pruneGraph(SourceGraph& graph, bool descends) {
  NameSet read;
  const auto isRead = [&](const std::string& name) { return !name.empty() && read.contains(name); };
  for (const Declaration& output : graph.outputs) read.insert(output.name);
  std::vector<SourceNode> live;
  for (SourceNode& node : llvm::reverse(graph.nodes)) {
    if (llvm::none_of(node.outputs, isRead)) continue;
    if (descends) pruneResults(node, read);
    read.insert(node.inputs.begin(), node.inputs.end());
    for (SourceGraph* subgraph : node.subgraphs()) {
      if (descends) pruneGraph(*subgraph, descends);
      read.insert(subgraph->captures.begin(), subgraph->captures.end());
    }
    live.push_back(std::move(node));
  }
  std::ranges::reverse(live);
  graph.nodes = std::move(live);
  llvm::erase_if(graph.captures, std::not_fn(isRead));
  for (Declaration& input : graph.inputs) input.isRead = isRead(input.name);
  // Emptied and not erased, since an input of the same name would become a parameter.
  for (Initializer& initializer : graph.initializers) {
    if (!isRead(initializer.name)) initializer.value = Tensor::filled({DType::F32, {0}}, 0);
  }
}

}  // namespace

void prune(SourceModel& model, Packing packing) {
  // Pruning a subgraph changes the operands of its region, on which a blob depends.
  const bool descends = packing != Packing::V1;
  pruneGraph(model.graph, descends);
  for (auto& [key, function] : model.functions) pruneGraph(function.body, descends);
}

}  // namespace ingot::frontend
