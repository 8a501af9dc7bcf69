// What a model that calls the user's C functions adds to its header and its source.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// These are empty unless Unit::handsOff.
std::string handOffMembers(const Unit& unit);
std::string declareHandOffs(const Unit& unit);
std::string defineSetUpAndTearDown(const Unit& unit);

}  // namespace ingot
