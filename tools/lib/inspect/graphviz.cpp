#include "tools/lib/inspect/graphviz.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/JSON.h>

#include "compiler/ops/fused.h"

namespace ingot {
namespace {

std::string dotEscaped(StringRef name) {
  constexpr size_t kLongestName = 500;  // Graphviz refuses a string of 16,384 bytes.
  const std::string shown = printable(name.take_back(kLongestName));
  std::string text;
  for (const char c : llvm::json::fixUTF8(shown)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c == '&' ? "&amp;" : std::string(1, c);
  }
  return text;
}

std::string labelOf(const Op& op) {
  const auto nameOf = [](const Op& inner) { return inner.name(); };
  const std::string kind =
      op.is(ops::Fused) ? join(llvm::map_range(op.region().ops(), nameOf), " + ") : op.name().str();
  return op.origins.empty() ? kind : str(kind, "\\n", dotEscaped(op.origins.front()));
}

class GraphvizWriter {
 public:
  explicit GraphvizWriter(llvm::raw_ostream& out) : out_(out) {}

  // Gives the node of its first output, if it has one.
  std::optional<int> write(const Graph& graph) {
    for (const Value* input : graph.inputs()) nodes_[input] = port(input->name(), "input");
    for (const Op& op : graph.ops()) write(op);
    std::optional<int> first;
    for (const auto [index, output] : llvm::enumerate(graph.outputs())) {
      const int id = port(graph.outputNames().empty() ? "" : graph.outputNames()[index], "output");
      edge(output, id);
      if (!first) first = id;
    }
    return first;
  }

 private:
  void write(const Op& op) {
    const int id = node(labelOf(op), "box");
    for (const Value* operand : op.operands()) edge(operand, id);
    for (const Value* result : op.results()) nodes_[result] = id;
    if (op.is(ops::Fused)) return;
    for (const auto& region : op.regions()) {
      out_ << "  subgraph cluster_" << count_++ << " {\n";
      const std::optional<int> last = write(*region);
      out_ << "  }\n";
      if (last) out_ << "  n" << *last << " -> n" << id << " [style=dashed];\n";
    }
  }

  int port(StringRef name, StringRef otherwise) {
    return node(dotEscaped(name.empty() ? otherwise : name), "ellipse");
  }

  int node(StringRef label, StringRef shape) {
    out_ << "  n" << count_ << " [shape=" << shape << ", label=\"" << label << "\"];\n";
    return count_++;
  }

  void edge(const Value* from, int to) {
    if (from->constant()) return;
    out_ << "  n" << nodes_.at(from) << " -> n" << to << " [label=\" " << from->type() << "\"];\n";
  }

  llvm::raw_ostream& out_;
  llvm::DenseMap<const Value*, int> nodes_;
  int count_ = 0;
};

}  // namespace

void printGraphviz(llvm::raw_ostream& out, const Graph& graph) {
  out << "digraph model {\n";
  GraphvizWriter(out).write(graph);
  out << "}\n";
}

}  // namespace ingot
