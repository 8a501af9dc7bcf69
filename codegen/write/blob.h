// The file of weights. docs/weights.md gives the format.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

constexpr int64_t kBlobHeaderBytes = 32;
// Results of NAME_check_weights, from this one on, in the order of the runtime's BlobFault.
constexpr int kFirstBlobFault = 16;

BlobIdentity identityOfBlob(const Unit& unit);
// Of a stored file. Throws unless it is whole, and of a version that this ingot knows.
BlobIdentity readBlobIdentity(StringRef file);

// Gives the checksum.
uint32_t writeBlob(llvm::raw_ostream& out, const Unit& unit);
// The definition of NAME_check_weights.
std::string writeBlobCheck(Unit& unit);

}  // namespace ingot
