// How the runtime spells each elementwise op.
#pragma once

#include "codegen/kernel.h"

namespace ingot {

// What the runtime calls an elementwise op.
std::string runtimeName(const OpDef& def);

// Whether it works on vectors of f32, and on the masks that comparing them gives.
bool hasVectorForm(const Op& op);
bool hasScalarForm(const Op& op);

// `known` has the value of each argument that is one number throughout.
std::string vectorExpression(Emitter& e, const Op& op, ArrayRef<std::string> arguments,
                             ArrayRef<std::optional<double>> known);
std::string scalarExpression(Emitter& e, const Op& op, ArrayRef<std::string> arguments);

// Roughly, for one vector.
double cyclesOf(const Op& op);

}  // namespace ingot
