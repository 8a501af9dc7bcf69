// A user's model while the quantizer works on it.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include "compiler/frontend/source/model.h"

namespace ingot::quantizer {

using frontend::Names;
using frontend::SourceAttr;
using frontend::SourceGraph;
using frontend::SourceNode;
using Attributes = std::vector<SourceAttr>;
using IntList = std::vector<int64_t>;

// All constants are initializers of the outermost graph.
class Network {
 public:
  // Gives each node a name of its own.
  explicit Network(frontend::SourceModel source);
  Network copy() const;

  SourceGraph& graph() { return model.graph; }
  const SourceGraph& graph() const { return model.graph; }
  int64_t opset() const { return model.opsets.at(""); }

  // A name that no node or tensor has yet.
  std::string newName(StringRef wanted);
  // Null for any other tensor.
  const Tensor* constant(StringRef name) const;
  std::string addConstant(StringRef wanted, Tensor value);
  void setConstant(const std::string& name, Tensor value);
  // Also drops the constants that nothing reads.
  void dropUnreadNodes();
  // For the file: ONNX Runtime fails on some cells that read constants from outside.
  void copyConstantsIntoCells();

  // Null unless the node is a Scan that stands for a recurrent layer.
  SourceGraph* cellOf(const SourceNode& node) const;
  // The nodes of the graph, with those of a cell before its Scan.
  std::vector<SourceNode*> nodes() const;

  frontend::SourceModel model;
  llvm::StringSet<> cells;        // The names of those Scans.
  llvm::StringSet<> wideTensors;  // Sums over many steps, for which 8 bits are too few.

 private:
  llvm::StringSet<> names_;
  llvm::StringMap<size_t> constants_;
};

// Who makes and who reads each tensor, until the network changes.
struct Wiring {
  explicit Wiring(const Network& network);

  // Null if there are others, or if the tensor is exposed.
  SourceNode* soleReader(StringRef tensor) const;

  llvm::StringMap<SourceNode*> producers;
  llvm::StringMap<SmallVector<SourceNode*, 2>> readers;
  llvm::StringSet<> exposed;    // Outputs of a graph, and what the user's own subgraphs read.
  llvm::StringSet<> variables;  // Their elements depend on those of an input.
};

// Appends nodes to a list. Their names start with `stem`.
struct NodeWriter {
  Network& network;
  std::vector<SourceNode>& nodes;
  std::string stem;

  // Gives the name of the result, which is new unless `output` names it.
  std::string add(StringRef op, Names inputs, Attributes attrs = {}, std::string output = "");
  std::string integers(ArrayRef<int64_t> values);
};

inline bool isOneOf(const SourceNode& node, std::initializer_list<StringRef> ops) {
  return node.domain.empty() && llvm::is_contained(ops, node.op);
}

// "" where the node leaves it out.
inline std::string nameAt(const Names& names, size_t index) {
  return index < names.size() ? names[index] : "";
}

using frontend::attrOf;

template <class T>
std::optional<T> takeAttr(SourceNode& node, StringRef name) {
  std::optional<T> value = attrOf<T>(node, name);
  llvm::erase_if(node.attrs, [&](const SourceAttr& attr) { return attr.name == name; });
  return value;
}

}  // namespace ingot::quantizer
