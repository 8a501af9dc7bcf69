#pragma once

#include "tools/lib/quantizer/calibration.h"

namespace ingot::quantizer {

// The network with QuantizeLinear and DequantizeLinear nodes. A tensor keeps its name for its
// dequantized values, whether or not anything reads those.
Network withQdqNodes(const Calibration& calibration, const Widths& widths);

}  // namespace ingot::quantizer
