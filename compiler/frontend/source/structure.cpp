#include "compiler/frontend/source/structure.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <queue>

namespace ingot::frontend {
namespace {

constexpr int kNoNode = -1;

class Sorter {
 public:
  Sorter(SourceGraph& graph, bool isSubgraph, Problems& problems)
      : graph_(graph),
        isSubgraph_(isSubgraph),
        problems_(problems),
        waitsFor_(graph.nodes.size()),
        readers_(graph.nodes.size()) {}

  void run() {
    findDefinitions();
    for (int index = 0; index < std::ssize(graph_.nodes); ++index) findUses(index);
    for (const Declaration& output : graph_.outputs) use(output.name, kNoNode);
    sort();
  }

 private:
  void define(const std::string& name, int node) {
    if (name.empty() || definers_.try_emplace(name, node).second) return;
    problems_.add(str(node == kNoNode ? "the graph" : graph_.nodes[node].describe(), " defines ",
                      quote(name), " a second time"));
  }

  void findDefinitions() {
    for (const Initializer& initializer : graph_.initializers) define(initializer.name, kNoNode);
    // An initializer may be listed as an input too.
    llvm::StringSet<> inputs;
    for (const Declaration& input : graph_.inputs) {
      if (!inputs.insert(input.name).second || !definers_.contains(input.name)) {
        define(input.name, kNoNode);
      }
    }
    for (int index = 0; index < std::ssize(graph_.nodes); ++index) {
      for (const std::string& name : graph_.nodes[index].outputs) define(name, index);
    }
  }

  void use(const std::string& name, int user) {
    const auto found = definers_.find(name);
    if (found != definers_.end()) {
      if (user == kNoNode || found->second == kNoNode) return;
      readers_[found->second].push_back(user);
      ++waitsFor_[user];
      return;
    }
    definers_[name] = kNoNode;
    if (isSubgraph_ && !name.empty()) {
      graph_.captures.push_back(name);
    } else {
      problems_.add(str(user == kNoNode ? "an output" : graph_.nodes[user].describe(), " uses ",
                        quote(name), ", which nothing defines"));
    }
  }

  void findUses(int index) {
    for (const std::string& name : graph_.nodes[index].inputs) {
      if (!name.empty()) use(name, index);
    }
    for (SourceGraph* subgraph : graph_.nodes[index].subgraphs()) {
      Sorter(*subgraph, /*isSubgraph=*/true, problems_).run();
      for (const std::string& name : subgraph->captures) use(name, index);
    }
  }

  // Takes the earliest node that is ready, so that a sorted graph keeps its order.
  void sort() {
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int index = 0; index < std::ssize(waitsFor_); ++index) {
      if (waitsFor_[index] == 0) ready.push(index);
    }
    std::vector<SourceNode> sorted;
    sorted.reserve(graph_.nodes.size());
    while (!ready.empty()) {
      const int index = ready.top();
      ready.pop();
      sorted.push_back(std::move(graph_.nodes[index]));
      for (const int reader : readers_[index]) {
        if (--waitsFor_[reader] == 0) ready.push(reader);
      }
    }
    if (sorted.size() < graph_.nodes.size()) reportCycle();
    graph_.nodes = std::move(sorted);
  }

  // Going back from a waiting node for as many steps as there are nodes ends on a cycle.
  void reportCycle() {
    std::vector<int> source(waitsFor_.size());
    int node = 0;
    for (int index = 0; index < std::ssize(waitsFor_); ++index) {
      if (waitsFor_[index] == 0) continue;
      node = index;
      for (const int reader : readers_[index]) source[reader] = index;
    }
    for (size_t step = 0; step < source.size(); ++step) node = source[node];
    problems_.add(str(graph_.nodes[node].describe(), " is on a cycle: it needs its own result"));
  }

  SourceGraph& graph_;
  bool isSubgraph_;
  Problems& problems_;
  llvm::StringMap<int> definers_;
  std::vector<int> waitsFor_;
  std::vector<SmallVector<int, 2>> readers_;
};

// Counts nodes as they will be once every call is expanded, without expanding any.
class NodeCounter {
 public:
  explicit NodeCounter(const SourceModel& model) : model_(model) {}

  int64_t count(const SourceGraph& graph, int depth) {
    require(depth <= kMaxNesting, "functions and subgraphs nest deeper than the limit of ",
            kMaxNesting);
    int64_t total = 0;
    for (const SourceNode& node : graph.nodes) {
      total += 1 + countCall(node, depth);
      for (const SourceGraph* subgraph : node.subgraphs()) total += count(*subgraph, depth + 1);
      require(total <= kMaxNodes, "the model has more than the limit of ", withCommas(kMaxNodes),
              " nodes, counting those of each function call");
    }
    return total;
  }

 private:
  static constexpr int64_t kBeingCounted = -1;

  int64_t countCall(const SourceNode& node, int depth) {
    const SourceFunction* function = model_.calledBy(node);
    if (!function) return 0;
    if (counts_.try_emplace(function, kBeingCounted).second) {
      const int64_t nodes = count(function->body, depth + 1);
      counts_[function] = nodes;
    }
    require(counts_[function] != kBeingCounted, node.describe(), " calls a recursive function");
    return counts_[function];
  }

  const SourceModel& model_;
  llvm::DenseMap<const SourceFunction*, int64_t> counts_;
};

}  // namespace

void checkStructure(SourceModel& model) {
  NodeCounter(model).count(model.graph, 0);
  Problems problems;
  if (model.graph.outputs.empty()) problems.add("the model has no outputs");
  Sorter(model.graph, /*isSubgraph=*/false, problems).run();
  for (auto& [key, function] : model.functions) {
    Sorter(function.body, /*isSubgraph=*/false, problems).run();
  }
  problems.throwIfAny();
}

}  // namespace ingot::frontend
