// Runs ops by their reference meaning: for constant folding, `ingot run` and `ingot verify`.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// A fault that data causes, such as an index out of range, is an Error that names the op.
Tensors evaluate(const Op& op, ArrayRef<Tensor> operands);
// `review` sees, and may change, the results of each of the graph's own ops.
using Review = llvm::function_ref<void(const Op& op, Tensors& results)>;
Tensors evaluate(const Graph& graph, ArrayRef<Tensor> inputs, Review review = nullptr);

// For a review, and for the reference meaning of an op with regions.
Type typeInThisRun(const Type& type);

// The value's data if it depends on constants alone, and the limit on work allows.
std::optional<Tensor> evaluateConstant(const Value* value);
// For one that was built from constants. Passing the limit is then an Error.
Tensor requiredConstant(const Value* value);

// Whether all operands are constants, and the results would take little more flash than they do.
bool worthFolding(const Op& op);

// The results of an op of constants, as new constants. Empty if the op faults on them: that is left
// for run time, since the op may never be reached.
Values foldToConstants(const Op& op);

}  // namespace ingot
