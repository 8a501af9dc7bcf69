#pragma once

#include "compiler/frontend/walk/scope.h"

namespace ingot::frontend {

// Gives each of the model's inputs a shape from the options, and defines it in the scope as an
// input of the graph or as a constant.
void bindInputs(Scope& scope);

}  // namespace ingot::frontend
