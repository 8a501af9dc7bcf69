// The kinds of model file that ingot reads.
#pragma once

#include "compiler/onnx/onnx.h"

namespace ingot {

const Format& formatOf(StringRef path);

}  // namespace ingot
