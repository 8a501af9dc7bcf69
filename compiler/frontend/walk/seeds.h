// Gives each random number of a model a seed of its own, split from the model's.
#pragma once

#include "compiler/ops/expr.h"

namespace ingot::frontend {

// Floats x * scale + shift, with x of a kind of ops::Random. Their seed is left open.
Expr drawn(Builder& b, StringRef kind, const Type& type, double scale = 1, double shift = 0);

// For each row of logits, `count` i64 samples of their softmax.
Expr drawnClasses(Expr logits, int64_t count);

// Adds the model's seed if any is open, and passes it down through branches and loops.
void connectSeeds(Graph& graph);

}  // namespace ingot::frontend
