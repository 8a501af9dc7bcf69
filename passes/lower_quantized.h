// Turns dequantize, float ops, quantize into integer ops, and says what had to stay float.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void lowerQuantized(Graph& graph, PassContext& context);

}  // namespace ingot
