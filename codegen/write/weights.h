// The arrays of weights in the generated source.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

void declareWeights(llvm::raw_ostream& out, const Unit& unit);
void defineWeights(llvm::raw_ostream& out, const Unit& unit);

}  // namespace ingot
