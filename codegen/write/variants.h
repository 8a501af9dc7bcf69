// Whether the processor can run the code, and for a target with variants, which of them.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// Around the section of any variant but the least.
std::string namespaceOf(const Target& variant);

// The header's macros for the variants, and NAME_supported.
std::string declareSupport(const Unit& unit);
// NAME_supported, and with variants NAME_run.
std::string defineSupport(Unit& unit, const Plan& plan);

}  // namespace ingot
