#pragma once

#include <vector>

#include "compiler/ir/graph.h"

namespace ingot {

// The graph's own order and, if it finds one, an order of its branches that keeps less alive.
std::vector<std::vector<const Op*>> ordersOf(const Graph& graph);

}  // namespace ingot
