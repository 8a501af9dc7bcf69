// The C++ for a ring of the state.
#pragma once

#include "codegen/kernels/emitter.h"

namespace ingot {

// The slot so far after the one that this call writes.
std::string slotOf(Emitter& e, const Op& ringOp, int64_t ahead);

// Copies the whole rows of a read_ring into their order.
Kernel unrollKernel(const Op& read, const Target& target);

}  // namespace ingot
