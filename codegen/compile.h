// From a graph to a header and a source file: the whole compiler after a frontend.
#pragma once

#include "codegen/write/generated_code.h"
#include "passes/pipeline.h"

namespace ingot {

// Runs the passes, which settle what the code takes and gives. `compile` does so unless this has.
void prepare(Graph& graph, CodegenOptions& options, const PassObserver& observer = {});

// Takes any valid graph, and leaves it as the kernels run it. The observer also hears when planning
// starts.
GeneratedCode compile(Graph& graph, CodegenOptions options, const PassObserver& observer = {});

}  // namespace ingot
