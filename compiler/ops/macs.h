// How much arithmetic a model does.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// Multiply-accumulates for one run; a loop counts at its capacity, or once without one.
Extent macsOf(const Op& op);
Extent macsOf(const Graph& graph);

}  // namespace ingot
