#pragma once

#include "compiler/frontend/source/model.h"

namespace ingot::frontend {

// The strings or messages that a serialized message has under this number, whether or not the
// installed ONNX knows the field. Nothing if it is no message.
std::optional<Names> wireField(StringRef message, int number);

}  // namespace ingot::frontend
