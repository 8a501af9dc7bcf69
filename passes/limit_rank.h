#pragma once

#include "passes/pipeline.h"

namespace ingot {

// Brings ops within the target's highest rank. Those that it cannot are left for checkTensors.
void limitRank(Graph& graph, PassContext& context);

}  // namespace ingot
