#pragma once

#include "passes/pipeline.h"

namespace ingot {

// Makes convolutions and pools channels-last, and moves transposes through the graph until they
// cancel or sink into weights.
void chooseLayout(Graph& graph, PassContext& context);

}  // namespace ingot
