#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// Throws unless every value is defined before its uses and in their graph, and every op obeys its
// type rule.
void verify(const Graph& graph);

}  // namespace ingot
