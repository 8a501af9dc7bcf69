// The legalizing passes that have a file of their own. All but those for state and hand-offs go
// into branches and loops too.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

// Checks what open sizes must meet, and computes each op at their bounds: see at_bounds.h.
void boundSizes(Graph& graph, PassContext& context);

// Applies the rules of rules.h, also to the ops that they build.
void lowerOps(Graph& graph, PassContext& context);
// Puts each run of layers that an accelerator takes as one graph into an offload.
void groupHandOffs(Graph& graph, PassContext& context);
// Makes each channel_lookup the prologue of the convolution that reads it, if that can take one.
void fusePrologues(Graph& graph, PassContext& context);
// Marks each read_ring that a kernel can do without.
void readRings(Graph& graph, PassContext& context);
// Puts the ops of compiler/ops/state.h between each state's input and its output.
void placeState(Graph& graph, PassContext& context);
// Gives constants their Encoding.
void encodeWeights(Graph& graph, PassContext& context);

}  // namespace ingot
