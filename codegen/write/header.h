#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// The text of NAME.h, valid as C99 and as C++.
std::string writeHeader(const Unit& unit, const Plan& plan, int64_t slices);

}  // namespace ingot
