// Turns a model of a whole sequence into one that takes a few new positions a call, and keeps in
// its state what it needs of the earlier ones.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void stream(Graph& graph, PassContext& context);

// Makes a ring of each state that a concat and a slice move along, where its layout is free.
void makeRings(Graph& graph, PassContext& context);

}  // namespace ingot
