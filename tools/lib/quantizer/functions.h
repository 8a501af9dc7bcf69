#pragma once

#include "tools/lib/quantizer/network.h"

namespace ingot::quantizer {

// Replaces each call of one of the model's own functions by the function's nodes.
void inlineFunctions(Network& network);

}  // namespace ingot::quantizer
