// Turns a layer's weights into integers, with the least error in its results.
#pragma once

#include "tools/lib/quantizer/moments.h"

namespace ingot::quantizer {

// With a row, a scale and a correction for each output channel.
struct Rounded {
  int bits;
  Matrix integers;
  Vector scales;
  Vector corrections;  // To the biases, for what the errors add on average.

  Matrix reals() const { return scales.asDiagonal() * integers; }
};

Rounded roundWeights(const Matrix& weights, int64_t groups, const Moments& moments, int bits,
                     const Vector& leastScales);

}  // namespace ingot::quantizer
