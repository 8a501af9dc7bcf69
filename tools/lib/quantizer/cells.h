#pragma once

#include "tools/lib/quantizer/network.h"

namespace ingot::quantizer {

// Writes out each LSTM, GRU and RNN as a Scan over its cell, whose tensors can then be quantized.
// One that has no such form stays as it is.
void writeOutCells(Network& network);

}  // namespace ingot::quantizer
