// The functions that say how much memory given sizes need.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// Each is empty for a model without open dimensions.
std::string declareNeededBytes(const Unit& unit);
std::string defineNeededBytes(Unit& unit, ArrayRef<Plan> plans);

// C++ for the shares that the sizes in `dims` need, which is a pointer to NAME_dims.
std::string sharesFor(const Plan& plan, StringRef dims);

// As NAME_arena_bytes gives them.
int64_t arenaBytesAt(const ArenaScale& scale, int64_t mostBytes, Extent::Values sizes);

}  // namespace ingot
