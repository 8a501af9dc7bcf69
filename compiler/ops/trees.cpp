#include "compiler/ops/trees.h"

#include <cmath>

#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

Types inferWalkTrees(const Op& op) {
  const Value* x = op.operand(0);
  const Tensor *roots = op.operand(1)->constant(), *branches = op.operand(2)->constant();
  const int64_t count = op.operand(3)->elements();
  require(x->rank() == 2 && isFloat(x->dtype()), "walk_trees does not take ", x->type());
  require(roots && branches && roots->type() == Type{DType::I32, {roots->elements()}} &&
              branches->type() == Type{DType::I32, {count, 3}} &&
              op.operand(3)->type() == Type{x->dtype(), {count}},
          "its tables are not constants of the right types");
  for (int64_t i = 0; !roots->isElided() && i < roots->elements(); ++i) {
    require(roots->intAt(i) < count, "a root is out of range");
  }
  for (int64_t i = 0; !branches->isElided() && i < count; ++i) {
    const ArrayRef<int32_t> branch = branches->as<int32_t>().slice(3 * i);
    require(branch[0] >= 0 && branch[0] / 2 < x->dim(1), "a tree reads feature ", branch[0] / 2,
            " of ", x->type());
    require(branch[1] < i && branch[2] < i, "a branch leads to a later one");
  }
  return {Type{DType::I32, {x->dim(0), roots->elements()}}};
}

Tensors evaluateWalkTrees(const Op& op, ArrayRef<Tensor> operands) {
  std::vector<int64_t> leaves;
  forEachIndex(op.result()->shape(), [&](ArrayRef<int64_t> at) {
    int64_t node = operands[1].intAt(at[1]);
    while (node >= 0) {
      const ArrayRef<int32_t> branch = operands[2].as<int32_t>().slice(3 * node);
      const double x = operands[0].doubleAt(at[0] * operands[0].shape()[1] + branch[0] / 2);
      const bool low = std::isnan(x) ? branch[0] % 2 == 1 : x <= operands[3].doubleAt(node);
      node = branch[low ? 1 : 2];
    }
    leaves.push_back(~node);
  });
  return {Tensor::fromInts(op.result()->type(), leaves)};
}

}  // namespace

const OpDef ops::WalkTrees{.name = "walk_trees",
                           .minOperands = 4,
                           .maxOperands = 4,
                           .infer = inferWalkTrees,
                           .evaluate = evaluateWalkTrees};

}  // namespace ingot
