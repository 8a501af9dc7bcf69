// The functions around a plan's statements.
#pragma once

#include "codegen/write/body.h"

namespace ingot {

// Inside the stages, parameters go by number: a name from the model could hide one of the
// runtime's.
std::string parameterName(Buffer::Kind kind, size_t index);

// Gives the unit's last section its functions: NAME_run and NAME_step, or a variant's runModel.
void writeFunctions(Unit& unit, const Plan& plan, const Body& body);

// For a model with variants: the start of NAME_run, and the arguments that it passes on.
struct RunSignature {
  std::string head, arguments;
};
RunSignature runSignatureOf(Unit& unit, const Plan& plan);

// Declares `int NAME(void* arena, inputs..., outputs...)`, and gives its name.
std::string writeRegion(Unit& unit, const Plan& plan);

}  // namespace ingot
