// The functions around a plan's statements.
#pragma once

#include "codegen/write/body.h"

namespace ingot {

// In the source, parameters go by number: a name from the model could hide one of the runtime's.
std::string parameterName(Buffer::Kind kind, size_t index);

// The definitions of what the header declares.
std::string writeFunctions(const Unit& unit, const Plan& plan, const Body& body);

// Declares `int NAME(void* arena, inputs..., outputs...)`, and gives its name.
std::string writeRegion(Unit& unit, const Plan& plan);

}  // namespace ingot
