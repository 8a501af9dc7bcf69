#pragma once

#include "tools/lib/quantizer/runner.h"

namespace ingot::quantizer {

// A float ONNX model, whose nodes are in order.
Network readNetwork(StringRef path, const ImportOptions& options);

// Brings it to the form that the other steps count on: no functions, no constant that is computed,
// cells for recurrent layers, and tidy layers. It computes the same.
void prepare(Network& network, const Setting& setting, const Sample& sample);

// An Error unless both give the same outputs for the sample, but for rounding.
void requireSameOutputs(const Network& original, const Network& changed, const Setting& setting,
                        const Sample& sample);

}  // namespace ingot::quantizer
