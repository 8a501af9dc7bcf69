// The loop of a recurrent layer.
#pragma once

#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {

using Exprs = SmallVector<Expr, 4>;
// One of the node's inputs, where the caller builds. Null if it is absent.
using InputAt = llvm::function_ref<Expr(size_t)>;
// From a row of each sequence and the states, the next states.
using Step = llvm::function_ref<Exprs(const Exprs& rows, const Exprs& states, InputAt input)>;

// The sequences have their steps along axis 0. Gives the first state after each step, and then all
// the last states.
Exprs overSteps(Node& n, const Exprs& sequences, const Exprs& states, bool reverse, Step step);

// Between a node's sequence and [steps, batch, size].
inline Expr timeMajor(Expr sequence, bool isSo) { return movedAxis(sequence, isSo ? 0 : 1, 0); }
// Of floats [..., inputs] by weights [outputs, inputs].
Expr timesRows(Expr x, Expr weights);

}  // namespace ingot::tflite
