#pragma once

#include "tools/lib/quantizer/runner.h"

namespace ingot::quantizer {

// Scales each channel between two layers down in the one and up in the other, so that channels with
// narrow ranges get more of their tensor's steps. The network's outputs stay the same.
void equalize(Network& network, const Setting& setting, const Data& data, int weightBits,
              int activationBits);

}  // namespace ingot::quantizer
