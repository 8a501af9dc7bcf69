// The kinds of model file that ingot reads.
#pragma once

#include "compiler/onnx/onnx.h"
#include "compiler/tflite/tflite.h"

namespace ingot {

// By the file's first bytes or, where those say nothing, by its name.
const Format& formatOf(StringRef path);

}  // namespace ingot
