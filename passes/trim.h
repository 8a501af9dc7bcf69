// Pushes slices back through the layers before them, so that only what is read gets computed.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void trim(Graph& graph, PassContext& context);

}  // namespace ingot
