// Neighbouring layers as the graph of runtime/hand_off_graph.h.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "codegen/layer/layer.h"
#include "compiler/target/accelerator.h"

namespace ingot {

class OffloadedGraph {
 public:
  struct Operand {
    const Value* value;
    Ints shape;  // Batch, height, width and channels.
    int64_t zero = 0;
    bool isInput = false;  // Each use of a value from outside is an input of its own.
    // Where a sum reads it: that sum's result, and what one step is worth in steps of that.
    std::optional<std::pair<size_t, double>> summedInto = {};
  };
  struct Node {
    Layer layer;
    LayerShape shape;
    SmallVector<size_t, 2> inputs;
    size_t output;
  };

  explicit OffloadedGraph(const Accelerator& accelerator) : accelerator_(&accelerator) {}

  // False, and nothing changes, unless the op can be the graph's next node.
  bool add(const Op& op);

  ArrayRef<Operand> operands() const { return operands_; }
  ArrayRef<Node> nodes() const { return nodes_; }
  size_t placeOf(const Value* result) const { return made_.at(result); }
  double scaleOf(size_t operand) const;

 private:
  bool addProduct(const Layer& layer);
  bool addSum(const Layer& layer);
  bool fits(DType dtype) const { return nodes_.empty() || nodes_.front().shape.dtype == dtype; }
  std::optional<int64_t> zeroOf(const Value* value) const;
  size_t use(const Value* value, int64_t zero);
  size_t define(const Value* value, int64_t zero);

  const Accelerator* accelerator_;
  std::vector<Operand> operands_;
  std::vector<Node> nodes_;
  llvm::DenseMap<const Value*, size_t> made_;
};

}  // namespace ingot
