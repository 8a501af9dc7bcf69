// What the integers before and after a quantized op stand for.
#pragma once

#include <cmath>

#include "compiler/ops/quantized.h"

namespace ingot::quantized {

// Real numbers as scale * (integers - zero).
struct Scaled {
  Value* integers;
  double scale;
  int64_t zero;
};

// The form in which a real value is wanted. The clamps on the way there narrow its range.
struct Destination {
  double scale;
  Rescale rescale;
  Quantizing how = {};

  int64_t quantize(double real) const {
    return rescale.clamp(
        rescale.zero + std::lround(std::fmin(std::fmax(how.steps(real, scale), -0x1p17), 0x1p17)));
  }
  // For what is clamped to these reals first.
  Destination within(double low, double high) const {
    Destination narrowed = *this;
    if (low != -HUGE_VAL) narrowed.rescale.low = quantize(low);
    if (high != HUGE_VAL) narrowed.rescale.high = quantize(high);
    return narrowed;
  }
};

}  // namespace ingot::quantized
