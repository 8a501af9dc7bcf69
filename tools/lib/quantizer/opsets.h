#pragma once

#include "tools/lib/quantizer/network.h"

namespace ingot::quantizer {

// The first opsets with a scale for each channel, and with integers of 4 and 16 bits.
constexpr int64_t kOpsetOfChannels = 13, kOpsetOfWidths = 21;

// Rewrites the nodes whose form changed on the way to that opset. A newer network stays as it is.
void raiseOpset(Network& network, int64_t opset);

}  // namespace ingot::quantizer
