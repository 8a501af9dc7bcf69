#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

// Makes ops compute in f32 where they had a smaller float, and in 8 bits where they had a narrower
// integer. Between two such ops, f16 and bf16 values are not rounded; a cast always rounds.
void widenSmallTypes(Graph& graph);

}  // namespace ingot
