#include "compiler/frontend/source/model.h"

namespace ingot::frontend {

std::string SourceNode::label() const {
  if (!name.empty()) return name;
  for (const std::string& output : outputs) {
    if (!output.empty()) return output;
  }
  return op;
}

std::string SourceNode::describe() const {
  std::string text = str("node ", quote(label()), " (");
  llvm::raw_string_ostream out(text);
  out.write_escaped(op);
  if (!domain.empty()) (out << ", domain ").write_escaped(domain);
  return text + ")";
}

SmallVector<SourceGraph*> SourceNode::subgraphs() const {
  SmallVector<SourceGraph*> graphs;
  for (const SourceAttr& attr : attrs) {
    if (const auto* graph = std::get_if<std::shared_ptr<SourceGraph>>(&attr.value)) {
      graphs.push_back(graph->get());
    }
  }
  return graphs;
}

SourceGraph SourceGraph::copy() const {
  SourceGraph other = *this;
  for (SourceNode& node : other.nodes) {
    for (SourceAttr& attr : node.attrs) {
      if (auto* inner = std::get_if<std::shared_ptr<SourceGraph>>(&attr.value))
        *inner = std::make_shared<SourceGraph>((*inner)->copy());
    }
  }
  return other;
}

SourceModel SourceModel::copy() const {
  SourceModel other = *this;
  other.graph = graph.copy();
  for (auto& [key, function] : other.functions) function.body = function.body.copy();
  return other;
}

std::string functionKey(StringRef domain, StringRef name, StringRef overload) {
  return str(domain, ":", name, ":", overload);
}

const SourceFunction* SourceModel::calledBy(const SourceNode& node) const {
  if (functions.empty()) return nullptr;
  const auto found = functions.find(functionKey(node.domain, node.op, node.overload));
  return found == functions.end() ? nullptr : &found->second;
}

const SourceAttr* findAttr(ArrayRef<SourceAttr> attrs, StringRef name) {
  const auto* found =
      llvm::find_if(attrs, [&](const SourceAttr& attr) { return attr.name == name; });
  return found == attrs.end() ? nullptr : found;
}

}  // namespace ingot::frontend
