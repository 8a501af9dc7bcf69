#pragma once

#include "passes/pipeline.h"

namespace ingot {

// Gives convolutions and matmuls their bias, and wraps each kernel with its epilogue, and each
// other chain of elementwise ops, in a `fused` op.
void fuse(Graph& graph, PassContext& context);

}  // namespace ingot
