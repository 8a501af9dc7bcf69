// What the rules for counts share: preparing a node's inputs, and finding the count in its results.
#pragma once

#include "compiler/frontend/walk/counted.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {

// Imports a node whose inputs may have counts, or may be shapes that are computed from counts.
Items importWithCounts(const Operator& op, Node& n);

[[noreturn]] void refuseCount();

Items inputsOf(const Node& n);
// Gives all counted inputs one count and one capacity. Null if there are none.
const Item* unifyCounts(Node& n);
// Puts `filler` past the input's count, if it has one.
void maskInput(Node& n, size_t index, double filler);
void dropCount(Node& n, size_t index);

// Imports a node that treats each position of the counted axis by itself. With `mayReduce`, it may
// also combine them all, since those past the count have been made harmless.
Items follow(const Operator& op, Node& n, bool mayReduce);

}  // namespace ingot::frontend
