#include "tools/lib/quantizer/network.h"

namespace ingot::quantizer {
namespace {

void collectNames(const SourceGraph& graph, llvm::StringSet<>& names) {
  for (const auto& input : graph.inputs) names.insert(input.name);
  for (const auto& constant : graph.initializers) names.insert(constant.name);
  for (const SourceNode& node : graph.nodes) {
    names.insert(node.name);
    names.insert(node.outputs.begin(), node.outputs.end());
    for (const SourceGraph* inner : node.subgraphs()) collectNames(*inner, names);
  }
}

// Adds what the graph reads, of itself or of those around it.
void collectReads(const SourceGraph& graph, llvm::StringSet<>& read) {
  for (const auto& output : graph.outputs) read.insert(output.name);
  for (const SourceNode& node : graph.nodes) {
    read.insert(node.inputs.begin(), node.inputs.end());
    for (const SourceGraph* inner : node.subgraphs()) collectReads(*inner, read);
  }
}

void keepWhatIsRead(SourceGraph& graph, llvm::StringSet<>& read) {
  for (const auto& output : graph.outputs) read.insert(output.name);
  std::vector<SourceNode> kept;
  for (SourceNode& node : llvm::reverse(graph.nodes)) {
    const auto isRead = [&](const std::string& x) { return !x.empty() && read.contains(x); };
    if (llvm::none_of(node.outputs, isRead)) continue;
    read.insert(node.inputs.begin(), node.inputs.end());
    for (SourceGraph* inner : node.subgraphs()) keepWhatIsRead(*inner, read);
    kept.push_back(std::move(node));
  }
  graph.nodes.assign(kept.rbegin(), kept.rend());
}

}  // namespace

Network::Network(frontend::SourceModel source) : model(std::move(source)) {
  collectNames(graph(), names_);
  llvm::StringSet<> labels;
  for (SourceNode& node : graph().nodes)
    node.name = labels.insert(node.label()).second ? node.label() : newName(node.label());
  for (const auto [index, each] : llvm::enumerate(graph().initializers))
    constants_[each.name] = index;
}

Network Network::copy() const {
  Network other = *this;
  other.model = model.copy();
  return other;
}

std::string Network::newName(StringRef wanted) {
  std::string name = wanted.str();
  for (int number = 2; !names_.insert(name).second; ++number) name = str(wanted, "_", number);
  return name;
}

const Tensor* Network::constant(StringRef name) const {
  const auto found = constants_.find(name);
  return found == constants_.end()
             ? nullptr
             : std::get_if<Tensor>(&graph().initializers[found->second].value);
}

std::string Network::addConstant(StringRef wanted, Tensor value) {
  const std::string name = newName(wanted);
  setConstant(name, std::move(value));
  return name;
}

void Network::setConstant(const std::string& name, Tensor value) {
  const auto [place, isNew] = constants_.try_emplace(name, graph().initializers.size());
  if (isNew) graph().initializers.push_back({name});
  graph().initializers[place->second].value = std::move(value);
}

void Network::dropUnreadNodes() {
  llvm::StringSet<> read;
  keepWhatIsRead(graph(), read);
  llvm::erase_if(graph().initializers, [&](const auto& each) { return !read.contains(each.name); });
  constants_.clear();
  for (const auto [index, each] : llvm::enumerate(graph().initializers))
    constants_[each.name] = index;
}

void Network::copyConstantsIntoCells() {
  for (const SourceNode& scan : graph().nodes) {
    SourceGraph* cell = cellOf(scan);
    if (!cell) continue;
    llvm::StringMap<std::string> copies;
    for (SourceNode& node : cell->nodes) {
      for (std::string& input : node.inputs) {
        const Tensor* value = constant(input);
        if (!value) continue;
        if (!copies.contains(input))
          cell->initializers.push_back({copies[input] = newName(input), *value});
        input = copies[input];
      }
    }
  }
}

SourceGraph* Network::cellOf(const SourceNode& node) const {
  return cells.contains(node.name) ? node.subgraphs().front() : nullptr;
}

std::vector<SourceNode*> Network::nodes() const {
  std::vector<SourceNode*> all;
  for (const SourceNode& node : graph().nodes) {
    if (SourceGraph* cell = cellOf(node))
      llvm::append_range(all, llvm::make_pointer_range(cell->nodes));
    all.push_back(const_cast<SourceNode*>(&node));
  }
  return all;
}

Wiring::Wiring(const Network& network) {
  const auto addPorts = [&](const SourceGraph& graph) {
    for (const auto& input : graph.inputs) variables.insert(input.name);
    for (const auto& output : graph.outputs) exposed.insert(output.name);
  };
  addPorts(network.graph());
  for (const SourceNode& node : network.graph().nodes) {
    for (const SourceGraph* inner : node.subgraphs())
      network.cellOf(node) ? addPorts(*inner) : collectReads(*inner, exposed);
  }
  for (SourceNode* node : network.nodes()) {
    bool varies = !node->subgraphs().empty() || StringRef(node->op).starts_with("Random");
    for (const std::string& input : node->inputs) {
      if (!llvm::is_contained(readers[input], node)) readers[input].push_back(node);
      varies |= variables.contains(input) && !isOneOf(*node, {"Shape", "Size"});
    }
    for (const std::string& output : node->outputs) {
      producers[output] = node;
      if (varies && !output.empty()) variables.insert(output);
    }
  }
}

SourceNode* Wiring::soleReader(StringRef tensor) const {
  const auto all = readers.lookup(tensor);
  return all.size() == 1 && !exposed.contains(tensor) ? all.front() : nullptr;
}

std::string NodeWriter::add(StringRef op, Names inputs, Attributes attrs, std::string output) {
  const std::string name = network.newName(str(stem, "/", op));
  if (output.empty()) output = name;
  nodes.push_back({name, "", op.str(), "", std::move(inputs), {output}, std::move(attrs)});
  return output;
}

std::string NodeWriter::integers(ArrayRef<int64_t> values) {
  return network.addConstant(stem + "/numbers",
                             Tensor::fromInts({DType::I64, {std::ssize(values)}}, values));
}

}  // namespace ingot::quantizer
