#pragma once

#include "compiler/frontend/source/model.h"
#include "compiler/ir/packing.h"

namespace ingot::frontend {

// Removes what the outputs do not depend on, so that it cannot block a compile: nodes, results of
// subgraphs, and initializers that cannot be read. It marks the inputs that nothing reads. The
// model has passed checkStructure.
void prune(SourceModel& model, Packing packing);

}  // namespace ingot::frontend
