#pragma once

#include "compiler/support/error.h"

namespace ingot::frontend {

// Throws if a file's first bytes show what it is, and that is no model that ingot reads. `wanted`
// is such as "an ONNX model".
void refuseForeignFile(StringRef contents, StringRef wanted);

}  // namespace ingot::frontend
