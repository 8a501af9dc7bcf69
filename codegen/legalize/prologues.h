#pragma once

#include "codegen/codegen.h"

namespace ingot {

// Makes each channel_lookup the prologue of the convolution that reads it, if a kernel covers both.
// It runs on a legal graph.
void fusePrologues(Graph& graph, const CodegenOptions& options);

}  // namespace ingot
