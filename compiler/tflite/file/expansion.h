// Writes a subgraph out as nodes on named tensors, with a copy of another wherever it calls one.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <deque>

#include "compiler/tflite/file/flat_file.h"
#include "compiler/tflite/file/variables.h"

namespace ingot::tflite {

class Expansion {
 public:
  Expansion(const FlatFile& file, frontend::SourceModel& model) : file_(file), model_(model) {}

  // The name or, if that is taken, the name and a number.
  std::string newName(const std::string& wanted);
  bool isTaken(StringRef name) const { return taken_.contains(name); }
  const frontend::StatedTensor& statementOf(int64_t subgraph, int64_t tensor);

  // Adds the nodes, the constants and the states to the model.
  void expandMain(int64_t subgraph, const frontend::Names& inputs, const frontend::Names& outputs);

 private:
  // Where nodes go.
  struct Place {
    frontend::SourceGraph& graph;
    Versions& versions;
    int depth = 0;
  };
  // One copy of a subgraph. The handle of a variable is named by that variable's key.
  struct Call {
    int64_t index;
    const schema::SubGraph& source;
    Place place;
    std::map<int64_t, std::string> names = {};
    std::map<int64_t, std::string> wanted = {};
  };

  Call callOf(int64_t subgraph, Place place, const frontend::Names& arguments) const;
  frontend::Names run(Call& call);
  frontend::Names inlined(int64_t subgraph, Place place, const frontend::Names& arguments);
  std::string read(Call& call, int64_t tensor);
  std::string define(Call& call, int64_t tensor);
  std::string constantOf(int64_t subgraph, int64_t tensor);
  std::string copied(const std::string& from, const std::string& to,
                     const frontend::StatedTensor& stated);

  void expandOperator(Call& call, const schema::Operator& op);
  frontend::SourceNode nodeOf(Call& call, const schema::Operator& op, std::string name);
  void addNode(Call& call, const schema::Operator& op, frontend::SourceNode node);
  void expandIf(Call& call, const schema::Operator& op, frontend::SourceNode node);
  void expandWhile(Call& call, const schema::Operator& op, frontend::SourceNode node);
  void expandAccess(Call& call, const schema::Operator& op, frontend::SourceNode node);
  void expandInitializer(const Call& call, int64_t subgraph);
  std::string combinerIn(int64_t subgraph) const;

  Variable& variableAt(const std::string& key, StringRef name,
                       const frontend::StatedTensor& stated);
  Variable* variableOf(const Call& call, int64_t tensor);
  std::string zeroOf(const Variable& variable);

  const FlatFile& file_;
  frontend::SourceModel& model_;
  llvm::StringMap<int64_t> taken_;  // With the last number that was tried after each.
  std::map<std::pair<int64_t, int64_t>, frontend::StatedTensor> statements_;
  std::map<std::pair<int64_t, int64_t>, std::string> constants_;
  std::deque<Variable> variables_;
  llvm::StringMap<Variable*> variableByKey_;
  llvm::StringMap<std::string> handles_;  // The name of each one's variable.
  int64_t nodes_ = 0;
};

}  // namespace ingot::tflite
