// Adds ops to a graph. The helpers that make particular ops stand beside their definitions.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

class Builder {
 public:
  // Appends to the graph.
  explicit Builder(Graph& graph) : graph_(&graph) {}
  // Inserts before `op`, and gives new ops its origins.
  explicit Builder(Op& op) : origins(op.origins), graph_(&op.graph()), before_(&op) {}

  Graph& graph() const { return *graph_; }

  Value* create(const OpDef& def, ArrayRef<Value*> operands, Attrs attrs = {});
  Values createAll(const OpDef& def, ArrayRef<Value*> operands, Attrs attrs = {},
                   Regions regions = {});

  Value* constant(Tensor tensor, std::string name = "");
  Value* scalar(DType dtype, double value);
  // A rank-1 i64 constant.
  Value* indices(ArrayRef<int64_t> values);

  Origins origins;
  // Whether an op of constants becomes a constant at once, where worthFolding allows it.
  bool folds = true;

 private:
  Graph* graph_;
  Op* before_ = nullptr;
};

}  // namespace ingot
