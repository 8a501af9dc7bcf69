#pragma once

#include "compiler/frontend/source/model.h"

namespace ingot::frontend {

// Puts the nodes of every graph in order of execution and finds each subgraph's captures. Throws
// for cycles, undefined or twice-defined names, recursive functions, and a model
// past the limits.
void checkStructure(SourceModel& model);

}  // namespace ingot::frontend
