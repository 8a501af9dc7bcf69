#pragma once

#include "compiler/ops/window.h"
#include "compiler/tflite/operators.h"

namespace ingot::tflite {

// From the node's strides, dilations and padding, over an input with its channels last.
Window windowOf(Node& n, const Shape& input, ArrayRef<int64_t> taps);

}  // namespace ingot::tflite
