#include "compiler/frontend/source/cut.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

namespace ingot::frontend {
namespace {

Names tensorsOf(const SourceGraph& graph) {
  Names names;
  for (const Declaration& input : graph.inputs) names.push_back(input.name);
  for (const Initializer& initializer : graph.initializers) names.push_back(initializer.name);
  for (const SourceNode& node : graph.nodes) llvm::append_range(names, node.outputs);
  return names;
}

std::string hintFor(StringRef name, const SourceGraph& graph) {
  for (const SourceNode& node : graph.nodes) {
    if (node.name != name) continue;
    return "that is a node, which gives " + join(llvm::map_range(node.outputs, quote));
  }
  const std::string near = suggestion(name, tensorsOf(graph));
  const auto nameOf = [](const Declaration& output) { return quote(output.name); };
  return near.empty()
             ? "name a node's result, or one of " + join(llvm::map_range(graph.outputs, nameOf))
             : near;
}

bool hasDimension(ArrayRef<Declaration> inputs, StringRef symbol) {
  return llvm::any_of(inputs, [&](const Declaration& input) {
    return input.dims &&
           llvm::any_of(*input.dims, [&](const Dimension& dim) { return dim.symbol == symbol; });
  });
}

void addReads(const SourceNode& node, std::vector<StringRef>& names) {
  llvm::append_range(names, node.inputs);
  for (const SourceGraph* subgraph : node.subgraphs()) {
    for (const SourceNode& inner : subgraph->nodes) addReads(inner, names);
    for (const Declaration& output : subgraph->outputs) names.emplace_back(output.name);
  }
}

// In this run and, through the states, in earlier ones.
llvm::StringSet<> tensorsBehindOutputs(const SourceModel& model) {
  llvm::StringMap<const SourceNode*> producers;
  for (const SourceNode& node : model.graph.nodes) {
    for (const std::string& name : node.outputs) producers[name] = &node;
  }
  llvm::StringMap<StringRef> nextValues;
  for (const SourceState& state : model.states) nextValues[state.input] = state.next;
  llvm::StringSet<> seen;
  llvm::DenseSet<const SourceNode*> visited;
  std::vector<StringRef> pending;
  for (const Declaration& output : model.graph.outputs) pending.emplace_back(output.name);
  while (!pending.empty()) {
    const StringRef name = pending.back();
    pending.pop_back();
    if (name.empty() || !seen.insert(name).second) continue;
    pending.push_back(nextValues.lookup(name));
    const SourceNode* node = producers.lookup(name);
    if (node && visited.insert(node).second) addReads(*node, pending);
  }
  return seen;
}

}  // namespace

void chooseOutputs(SourceGraph& graph, ArrayRef<std::string> names) {
  const Names tensors = tensorsOf(graph);
  std::vector<Declaration> chosen;
  Problems problems;
  for (const std::string& name : names) {
    if (!llvm::is_contained(tensors, name)) {
      problems.add("--outputs: the model has no tensor " + quote(name), hintFor(name, graph));
    }
    const auto declared =
        llvm::find_if(graph.outputs, [&](const Declaration& y) { return y.name == name; });
    chosen.push_back(declared == graph.outputs.end() ? Declaration{name} : *declared);
  }
  problems.throwIfAny();
  llvm::append_range(graph.intermediates, std::exchange(graph.outputs, chosen));
}

Names dropUnreadInputs(SourceGraph& graph, ImportOptions& options) {
  const std::vector<Declaration> all = std::exchange(graph.inputs, {});
  Names dropped;
  for (const Declaration& input : all) {
    if (input.isRead) {
      graph.inputs.push_back(input);
    } else {
      dropped.push_back(input.name);
    }
  }
  const auto isDropped = [&](const auto& entry) {
    return llvm::is_contained(dropped, entry.first);
  };
  llvm::erase_if(options.shapes, isDropped);
  llvm::erase_if(options.constants, isDropped);
  llvm::erase_if(options.dims, [&](const auto& entry) {
    return hasDimension(all, entry.first) && !hasDimension(graph.inputs, entry.first);
  });
  return dropped;
}

void resolveAliases(const SourceModel& model, ImportOptions& options) {
  const auto resolve = [&](std::string& name) {
    if (model.aliases.contains(name)) name = model.aliases.at(name);
  };
  llvm::for_each(llvm::make_first_range(options.shapes), resolve);
  llvm::for_each(llvm::make_first_range(options.constants), resolve);
  llvm::for_each(llvm::make_first_range(options.samples), resolve);
  llvm::for_each(options.outputs, resolve);
}

void keepNeededStates(SourceModel& model) {
  if (model.states.empty()) return;
  const llvm::StringSet<> needed = tensorsBehindOutputs(model);
  llvm::StringSet<> dropped;
  for (const SourceState& state : model.states) {
    if (!needed.contains(state.input)) dropped.insert(state.input);
  }
  llvm::erase_if(model.states, [&](const SourceState& x) { return dropped.contains(x.input); });
  llvm::erase_if(model.graph.inputs,
                 [&](const Declaration& x) { return dropped.contains(x.name); });
  for (const SourceState& state : model.states) model.graph.outputs.push_back({state.next});
  for (const SourceState& state : model.states) model.graph.outputs.push_back({state.initial});
}

}  // namespace ingot::frontend
