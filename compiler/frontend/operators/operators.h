// The import functions that several formats have alike.
#pragma once

#include "compiler/frontend/walk/operator.h"

namespace ingot::frontend {

// (condition) {then_branch, else_branch}
Items conditional(Node& n);
// (trips?, condition?, carried...) {body}. The body takes the iteration, the condition and what is
// carried, and gives the next condition, what is carried, and rows to collect.
Items generalLoop(Node& n);
// (start, limit, step)
Expr range(Node& n);
// Stands for every operator that --extern-op names.
const Operator& externOperator();

constexpr int64_t kMaxUnrolled = 10'000;
Values plainTensors(ArrayRef<Item> items);
Value* stackedRows(Node& n, ArrayRef<Value*> rows, const Declaration& declared);

}  // namespace ingot::frontend
