#pragma once

#include "codegen/write/unit.h"

namespace ingot::packing1 {

// Release 0.1.0's hash of the layers, and of the kernels and places of their weights.
uint64_t fingerprintOf(const Unit& unit, const Graph& graph, StringRef more);

}  // namespace ingot::packing1
