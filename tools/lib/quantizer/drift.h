#pragma once

#include "tools/lib/quantizer/calibration.h"

namespace ingot::quantizer {

// By the name of each layer's bias: what the rounding of activations since the layers before it
// adds to its results on average. A channel that hardly varies is always rounded the same way.
std::map<std::string, Vector> driftOf(const Calibration& calibration, const Widths& widths);

}  // namespace ingot::quantizer
