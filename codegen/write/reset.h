#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// Where the first value of a state comes from.
enum class ResetSource : uint8_t { Zeros, Code, Blob };
ResetSource resetSourceOf(const Unit& unit, const StateSlot& slot);

// NAME_reset, which gives each state its initial value. Empty for a model without state.
std::string defineReset(Unit& unit);

}  // namespace ingot
