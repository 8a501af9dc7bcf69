// NAME_context: what must outlive a call or come from the caller.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// The struct's members, a line each. Without any, there is no context.
std::string contextMembers(const Unit& unit);

// NAME_step alone needs the position, so that does not change NAME_run.
bool runTakesContext(const Unit& unit);

}  // namespace ingot
