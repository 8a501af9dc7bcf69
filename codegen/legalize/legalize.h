#pragma once

#include "codegen/codegen.h"

namespace ingot {

// Rewrites the ops that have no kernel into ops that have one, in regions too, and makes each
// output a value of its own. It is not a pass: it cannot be switched off, and it lowers.
void legalize(Graph& graph, const CodegenOptions& options);

}  // namespace ingot
