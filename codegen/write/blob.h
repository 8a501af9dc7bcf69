// The file of weights. docs/weights.md gives the format.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

constexpr int64_t kBlobHeaderBytes = 32;
// Results of NAME_check_weights, from this one on, in the order of the runtime's BlobFault.
constexpr int kFirstBlobFault = 16;

// Its header, the arrays and the checksum.
int64_t blobBytes(const Unit& unit);
// Stands for all that gives the weights their meaning: the layers' code, the runtime, the target.
uint64_t fingerprintOf(const Unit& unit, StringRef functions);
// Gives the checksum.
uint32_t writeBlob(llvm::raw_ostream& out, const Unit& unit);
// The definition of NAME_check_weights.
std::string writeBlobCheck(Unit& unit);

}  // namespace ingot
