// The file of weights. docs/guides/weights.md gives the format.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

// The start of a blob, which code compares. The user's id follows it.
constexpr int64_t kIdentityBytes = 32;

constexpr size_t kLongestWeightsId = 31;
// Results of NAME_check_weights, from this one on, in the order of the runtime's BlobFault.
constexpr int kFirstBlobFault = 16;

// Throws unless the file is whole, and of a version that this ingot knows.
BlobDescription describeBlob(StringRef file, StringRef path);

// Once all layers are written, gives each array its offset and the file its header and directory.
void layOutBlob(Unit& unit, const Graph& graph, int64_t spareBytes);
// Throws a MismatchError unless the code would run on that file.
void checkAccepts(const Unit& unit, const BlobDescription& stored);

// Gives the checksum.
uint32_t writeBlob(llvm::raw_ostream& out, const Unit& unit);

}  // namespace ingot
