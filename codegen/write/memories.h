// Places the weights in a target's memories.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// The arrays that do the most work for their size take what the tensors leave of the fastest.
void placeWeights(Unit& unit, const Plan& plan);

// Where a layer has most of its weights, and where a buffer is. Empty if the target lists none.
std::string memoryOfWeights(const Unit& unit, size_t layer);
std::string memoryOf(const Unit& unit, const Buffer& buffer);

}  // namespace ingot
