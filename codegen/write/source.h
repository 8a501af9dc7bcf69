#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// Writes NAME.cpp: NAME_run, the runtime, the layers, the `others` of the public functions, and
// last the weights.
void writeSource(llvm::raw_ostream& out, const Unit& unit, StringRef headerName, StringRef headerId,
                 StringRef others, llvm::function_ref<uint32_t()> blobChecksum);

}  // namespace ingot
