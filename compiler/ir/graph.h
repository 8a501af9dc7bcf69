// SSA graphs over tensors whose ranks are fixed, and whose extents are fixed or bounded.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/simple_ilist.h>

#include <memory>
#include <string>
#include <vector>

#include "compiler/ir/attributes.h"
#include "compiler/ir/op_def.h"

namespace ingot {

class Graph;

// A graph's input, a constant, or an op's result.
class Value {
 public:
  const Type& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t rank() const { return type_.rank(); }
  Extent elements() const { return type_.elements(); }
  // A negative axis counts from the end.
  Extent dim(int64_t axis) const { return type_.shape[axis < 0 ? axis + rank() : axis]; }

  Graph& graph() const { return *graph_; }
  Op* producer() const { return producer_; }
  // The producer if it is of this kind, else null.
  Op* producer(const OpDef& def) const;
  const Tensor* constant() const { return constant_ ? &*constant_ : nullptr; }
  // The value of a constant whose elements are all the same, unless other weights may replace it.
  std::optional<double> splat() const {
    return constant_ && !constant_->encoding().isReplaceable ? constant_->splat() : std::nullopt;
  }
  // Inputs and constants have names; results have none.
  const std::string& name() const { return name_; }

  // An entry for each use. The graph's `return` op is a user too.
  ArrayRef<Op*> users() const { return users_; }
  Op* soleUser() const { return users_.size() == 1 ? users_.front() : nullptr; }
  void replaceAllUsesWith(Value* other);
  // Whether it is a constant that nothing uses, and whose memory is worth freeing at once.
  bool isLargeAndUnused() const;
  // Frees a constant's data, and leaves it elided.
  void discardData() { constant_ = Tensor::elided(type_); }

 private:
  friend class Graph;
  friend class Op;
  Value(Graph* graph, Type type) : type_(std::move(type)), graph_(graph) {}

  Type type_;
  Graph* graph_;
  Op* producer_ = nullptr;
  std::optional<Tensor> constant_;
  std::string name_;
  SmallVector<Op*, 2> users_;
};

using Values = SmallVector<Value*, 4>;
using Regions = std::vector<std::unique_ptr<Graph>>;
// The names of the model's nodes that an op came from, without repeats.
using Origins = std::vector<std::string>;
void mergeOrigins(Origins& into, const Origins& more);

class Op : public llvm::ilist_node<Op> {
 public:
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  ~Op();

  const OpDef& def() const { return *def_; }
  bool is(const OpDef& def) const { return def_ == &def; }
  bool isOneOf(ArrayRef<const OpDef*> defs) const { return llvm::is_contained(defs, def_); }
  bool isElementwise() const { return def_->scalar != nullptr; }
  StringRef name() const { return def_->name; }
  Graph& graph() const { return *graph_; }

  ArrayRef<Value*> operands() const { return operands_; }
  Value* operand(size_t index) const { return operands_[index]; }
  // The new operand must leave the results' types as they are.
  void setOperand(size_t index, Value* value);

  Values results() const;
  Value* result(size_t index = 0) const { return results_[index].get(); }
  size_t resultCount() const { return results_.size(); }
  // Whether it could be erased.
  bool isUnused() const;
  // Those in its types and attributes, and in its regions.
  Symbols symbols() const;
  // Whether its own types or attributes have an open extent.
  bool isOpen() const;
  // The one that has its value from here on, if any.
  const Symbol* definedSymbol() const;

  const Attrs& attrs() const { return attrs_; }
  // One attribute, as in get(attr::axis) or get(attr::pads, fallback).
  template <class T>
  decltype(auto) get(Attribute<T> key) const {
    return attrs_.get(key);
  }
  template <class T>
  T get(Attribute<T> key, std::type_identity_t<T> fallback) const {
    return attrs_.get(key, std::move(fallback));
  }
  bool has(StringRef attribute) const { return attrs_.has(attribute); }
  const Regions& regions() const { return regions_; }
  Graph& region(size_t index = 0) const { return *regions_[index]; }

  // For messages: "node 'conv1' (conv)".
  std::string describe() const;
  // Checks operand count and attributes against the definition, then applies its type rule.
  Types inferTypes() const;

  Origins origins;

 private:
  friend class Graph;
  friend class Value;
  Op(Graph* graph, const OpDef& def) : def_(&def), graph_(graph) {}
  void attach(ArrayRef<Value*> operands);
  void detach();

  const OpDef* def_;
  Graph* graph_;
  Values operands_;
  SmallVector<std::unique_ptr<Value>, 1> results_;
  Attrs attrs_;
  Regions regions_;
};

// A model, or a region of an op. A region is closed: it uses its own inputs and constants, never a
// value of the graph around it.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Value* addInput(Type type, std::string name = "");
  Value* insertInput(size_t index, Type type, std::string name = "");
  // The input must be unused.
  void eraseInput(const Value* input);

  ArrayRef<Value*> inputs() const { return inputs_; }

  Value* addConstant(Tensor tensor, std::string name = "");
  // Frees them. Pointers to them dangle afterwards.
  void dropUnusedConstants();

  // Regions leave `names` empty.
  void setOutputs(ArrayRef<Value*> values, std::vector<std::string> names = {});
  ArrayRef<Value*> outputs() const { return return_->operands(); }
  const std::vector<std::string>& outputNames() const { return outputNames_; }
  // The op that uses the outputs. It is not among ops().
  Op& returnOp() const { return *return_; }

  // Puts a new op before `before`, or last if that is null or the return op. A malformed op is an
  // Error and leaves the graph as it was. A constant of another graph is brought in.
  Op* insert(Op* before, const OpDef& def, ArrayRef<Value*> operands, Attrs attrs = {},
             Regions regions = {});
  // The op must be unused.
  void erase(Op* op);
  void moveBefore(Op* op, Op* before);
  // The op after `op`, or the return op.
  Op* next(Op* op) const;
  // Erases unused ops and constants, in regions too.
  void eraseDeadCode();

  // In execution order.
  llvm::simple_ilist<Op>& ops() const { return ops_; }
  std::unique_ptr<Graph> clone() const;

 private:
  friend class Op;
  friend class Value;
  Value* own(Value* value);

  std::vector<std::unique_ptr<Value>> ownedInputs_, constants_;
  Values inputs_;
  mutable llvm::simple_ilist<Op> ops_;
  std::unique_ptr<Op> return_;
  std::vector<std::string> outputNames_;
};

// In the order in which they first appear.
Symbols symbolsOf(const Graph& graph);

Regions cloneRegions(const Op& op);

// Copies the ops of `source` into `into`, before `before`, with `inputs` in place of its inputs.
// Gives the values that stand for its outputs.
Values inlineGraph(const Graph& source, ArrayRef<Value*> inputs, Graph& into, Op* before = nullptr);

}  // namespace ingot
