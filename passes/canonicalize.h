#pragma once

#include "passes/pipeline.h"

namespace ingot {

// Gives each meaning one spelling. It only raises: exporters' decompositions become single ops.
void canonicalize(Graph& graph, PassContext& context);

}  // namespace ingot
