#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// Stands for all that gives a file of weights its meaning: the ops, the numbers that are part of
// the code, and where and in which order each layer finds its weights. It leaves out the weights'
// values, all names, the memory plan, and how the code is spelled.
uint64_t fingerprintOf(const Unit& unit, const Graph& graph);

}  // namespace ingot
