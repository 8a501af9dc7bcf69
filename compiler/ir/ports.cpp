#include "compiler/ir/ports.h"

namespace ingot {

std::optional<StreamedPort> streamedAt(ArrayRef<StreamedPort> ports, size_t index) {
  const auto* found = llvm::find_if(ports, [&](const StreamedPort& x) { return x.index == index; });
  return found == ports.end() ? std::nullopt : std::optional(*found);
}

std::vector<std::string> namesOf(ArrayRef<Value*> inputs) {
  std::vector<std::string> names;
  for (const Value* input : inputs) names.push_back(input->name());
  return names;
}

size_t inputNamed(const Graph& graph, StringRef name) {
  return llvm::find_if(graph.inputs(), [&](const Value* x) { return x->name() == name; }) -
         graph.inputs().begin();
}

size_t outputNamed(const Graph& graph, StringRef name) {
  return llvm::find(graph.outputNames(), name) - graph.outputNames().begin();
}

}  // namespace ingot
