// The matrices of an attention's operands, and the object that applies its terms.
#pragma once

#include "codegen/kernels/emitter.h"

namespace ingot {

// Where the value's part for matrix `i` of the layer's output starts.
std::string matrixOffset(const Emitter& e, const Layer& layer, const Value* value);

// An object that turns products into scores, and says which keys a query sees.
std::string emitTerms(Emitter& e, const Layer& layer);

}  // namespace ingot
