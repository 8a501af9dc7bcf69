// What an import function sees of its node. Whatever is wrong, it throws with fail() or
// require(); the importer adds the node's name.
#pragma once

#include "compiler/frontend/building.h"
#include "compiler/frontend/import.h"
#include "compiler/frontend/source/model.h"
#include "compiler/frontend/walk/item.h"
#include "compiler/ir/packing.h"

namespace ingot::frontend {

class Scope;

class Node {
 public:
  Node(Scope& scope, const SourceNode& source, Items inputs, std::vector<SourceAttr> attrs,
       int64_t version);

  Builder b;
  // The version of the node's domain that the model uses.
  const int64_t opset;

  Expr expr(Value* value) { return {b, value}; }
  const SourceNode& source() const { return source_; }
  Scope& scope() const { return scope_; }
  Packing packing() const;
  // Whose integer results were asked for.
  Arithmetic arithmetic() const;
  // Tells the user, under the node's name.
  void note(StringRef text) const;

  // Inputs. Those past inputCount(), and those left out, are absent.
  size_t inputCount() const { return inputs_.size(); }
  bool has(size_t index) const { return item(index).kind != Item::Kind::Absent; }
  const Item& item(size_t index) const;
  void replaceInput(size_t index, Item item) {
    inputs_.resize(std::max(inputs_.size(), index + 1));
    inputs_[index] = std::move(item);
  }
  Expr input(size_t index);
  Expr input(size_t index, int64_t rank);
  Expr inputOfRankAtLeast(size_t index, int64_t rank);
  // One element, under rank 0.
  Expr scalarInput(size_t index);
  Value* optionalInput(size_t index);  // Null if absent.
  Values inputs(size_t first = 0);
  ArrayRef<Value*> sequence(size_t index) const;

  // Inputs that must be known at compile time. If one is not, the error names the model's inputs
  // that it depends on.
  Tensor constant(size_t index);
  Ints constantInts(size_t index);
  int64_t constantInt(size_t index);
  double constantReal(size_t index);
  // For what was the attribute `name` before opset `since`, and input `index` from then on.
  std::optional<Ints> intsFromAttrOrInput(StringRef name, size_t index, int64_t since);

  // Attributes. Without a fallback, one is required. One that is never read fails the node.
  bool hasAttr(StringRef name) const;
  int64_t integer(StringRef name);
  int64_t integer(StringRef name, int64_t fallback);
  // An integer from 1 to kMaxElements.
  int64_t positive(StringRef name, std::optional<int64_t> fallback = {});
  bool flag(StringRef name, bool fallback = false) { return integer(name, fallback) != 0; }
  double real(StringRef name, double fallback);
  Ints ints(StringRef name);
  Ints ints(StringRef name, Ints fallback);
  std::vector<double> reals(StringRef name);  // Empty if missing.
  std::string word(StringRef name);
  std::string word(StringRef name, StringRef fallback);
  Names words(StringRef name);  // Empty if missing.
  Tensor tensor(StringRef name);
  const SourceGraph& graph(StringRef name);
  // The attribute `axis`, made non-negative.
  int64_t axis(int64_t rank, std::optional<int64_t> fallback = {});
  // For an attribute that cannot change the result.
  void ignore(StringRef name);
  ArrayRef<SourceAttr> attrs() const { return attrs_; }
  void requireAllAttrsRead() const;

  size_t outputCount() const { return source_.outputs.size(); }
  bool wants(size_t output) const;
  // The type that the model states for an output, if it states all of it.
  std::optional<Type> declaredType(size_t output) const;

 private:
  template <class T>
  const T* find(StringRef name);
  template <class T>
  const T& get(StringRef name);
  std::string describeInput(size_t index) const;

  Scope& scope_;
  const SourceNode& source_;
  Items inputs_;
  std::vector<SourceAttr> attrs_;
  std::vector<bool> read_;
};

// These count a negative axis from the end, and refuse one that is out of range or repeated.
int64_t normalizeAxis(int64_t axis, int64_t rank);
Ints normalizeAxes(ArrayRef<int64_t> axes, int64_t rank);

// Whether the node must keep a fault of release 0.1.0, since mending it would change a blob of
// packing 1. If so, a note says what the node then does.
bool keepsFault(const Node& n, StringRef fault);

}  // namespace ingot::frontend
