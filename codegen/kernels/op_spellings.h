// How the runtime spells each elementwise op.
#pragma once

#include "codegen/kernels/kernel.h"

namespace ingot {

// The function with which a scatter or a running total takes in an element. Null overwrites.
std::string combineFunction(const OpDef* combiner, DType dtype);

// `known` has the value of each argument that is one number throughout.
std::string vectorExpression(Emitter& e, const Op& op, ArrayRef<std::string> arguments,
                             ArrayRef<std::optional<double>> known);
std::string scalarExpression(Emitter& e, const Op& op, ArrayRef<std::string> arguments);

}  // namespace ingot
