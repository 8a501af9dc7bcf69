// What a model that calls the user's C functions adds to its header and its source.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// The address of the descriptor of the unit's `index`th call.
std::string descriptorOf(const Unit& unit, const HandOff& call, size_t index);

// These are empty unless Unit::handsOff.
std::string handOffMembers(const Unit& unit);
std::string declareHandOffs(const Unit& unit);
std::string declareSetUpAndTearDown(const Unit& unit);
std::string defineSetUpAndTearDown(const Unit& unit);

}  // namespace ingot
