// The weights: as arrays in the generated source, or as a file beside it.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

void declareWeights(llvm::raw_ostream& out, const Unit& unit);
// `checksum` gives what writeBlob does.
void defineWeights(llvm::raw_ostream& out, const Unit& unit,
                   llvm::function_ref<uint32_t()> checksum);

// Defines an array in the source, aligned as weights are.
std::string arrayOf(const Unit& unit, StringRef name, ArrayRef<char> bytes);

}  // namespace ingot
