// NAME_context: what must outlive a call or come from the caller.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// The struct's members, a line each. Without any, the functions take no context.
std::string contextMembers(const Unit& unit);

// Around the statements of NAME_run. The next state is made in the arena from `staging` on, and
// takes the place of the last only when the run has succeeded.
std::string statePrologue(const Unit& unit, const Plan& plan, int64_t staging, StringRef body);
std::string stateEpilogue(const Unit& unit, const Plan& plan);
std::string resetFunction(const Unit& unit);

}  // namespace ingot
