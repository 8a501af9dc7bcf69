#pragma once

#include <optional>

#include "compiler/support/error.h"

namespace ingot::frontend {

// What a file is, when its first bytes show that it is not an ONNX model.
std::optional<Problem> identifyForeignFile(StringRef contents);

}  // namespace ingot::frontend
