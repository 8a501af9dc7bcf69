// Walks a model's graph, and keeps what its names stand for.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <set>

#include "compiler/frontend/import.h"
#include "compiler/frontend/size_arithmetic.h"
#include "compiler/frontend/source/model.h"
#include "compiler/frontend/walk/item.h"

namespace ingot::frontend {

// What all the scopes of one import share.
struct Session {
  const Format& format;
  SourceModel& model;
  const ImportOptions& options;
  // Whether a Loop's trip count is worked out from its condition.
  bool countsTrips = false;
  // Whether values in the model's inputs may become sizes, and carried values may grow.
  bool takesSizesFromData = false;

  std::vector<Problem> problems = {};
  Names notes = {};
  std::map<std::string, Extent> symbols = {};  // The sizes of symbolic dimensions.
  // The model's inputs whose values some node needed at compile time.
  std::set<std::string> neededInputs = {};
  // For an input of a region: the value outside that it stands for.
  std::map<const Value*, const Value*> captured = {};
  SizeArithmetic sizes{captured};
  // The sizes that elements have become in each graph, by the least value that they may have.
  std::map<std::tuple<const Graph*, const Value*, int64_t, int64_t>, Extent> sizeOfElement = {};
  int64_t computedSizes = 0;
  bool wantsSizesFromData = false, lacksCapacity = false;
  std::set<std::string> usedCapacities = {};
  // In packing 1, for each size that depends on data: the most that it can be.
  std::map<const Value*, int64_t> capacities = {};
  // Regions that came to nothing, kept so that the keys above stay valid.
  Regions abandoned = {};
  // Whether a node needed at compile time what changes from one iteration of a loop to the next.
  bool neededIteration = false;
  // Whether a Loop collects rows until a condition ends it.
  bool hasOpenLoop = false;
  // Whether the model has lost initializers, so that another import must read it again.
  bool hasUsedUpModel = false;
  size_t parameters = 0;  // The model's inputs that are not frozen.
  int64_t nodes = 0;

  void note(std::string text);
  void report(StringRef place, const Error& error);
};

class Scope {
 public:
  // The model's graph.
  Scope(Session& session, Graph& graph);
  // A subgraph of a node in `parent`. Its ops go into `graph`, which is the parent's or a region.
  // In a region, every capture must be defined anew.
  Scope(Scope& parent, const SourceGraph& source, Graph& graph);

  void define(StringRef name, Item item) { items_[name] = std::move(item); }
  Item lookup(StringRef name) const;
  // Imports the initializers and the nodes, and gives the outputs. Problems go to the session, and
  // leave Failed items.
  Items run();
  // Imports a subgraph of one of its nodes into the same graph.
  Items runInline(const SourceGraph& body, const Items& arguments);
  void defineInputs(const Items& arguments);

  Session& session() const { return session_; }
  Graph& graph() const { return graph_; }
  // The names of the calls that led here, each followed by a slash.
  const std::string& prefix() const { return prefix_; }
  std::optional<Type> declaredType(StringRef name) const;

  // The f32 copy of each 16-bit constant, so that shared weights stay shared.
  llvm::DenseMap<const Value*, Value*> widenedConstants;

 private:
  void defineInitializers();
  void letGoOf(StringRef name);
  Items importNode(const SourceNode& node);
  Items call(const SourceNode& node, const SourceFunction& function, const Items& inputs);
  std::vector<SourceAttr> resolveAttrs(const SourceNode& node) const;
  int64_t opsetOf(const SourceNode& node) const;

  Session& session_;
  const SourceGraph& source_;
  Graph& graph_;
  const Scope* parent_ = nullptr;
  const Opsets* opsets_;
  // Inside a function: the attributes of its call.
  ArrayRef<SourceAttr> callAttrs_;
  std::string prefix_;
  int depth_ = 0;
  llvm::StringMap<Item> items_;
};

bool anyFailed(const Items& items);

}  // namespace ingot::frontend
