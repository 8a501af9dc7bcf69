// Keeps the numbers that an import function makes from being rounded to float16 or bfloat16.
#pragma once

#include "compiler/onnx/operators.h"

namespace ingot::frontend {

// Imports a node. An operator that computes sees its 16-bit floats as f32, and its results get
// their types back by casts that widenSmallTypes takes out again between such nodes.
Items importInFullPrecision(const Operator& op, Node& n);

}  // namespace ingot::frontend
