// A transposed convolution, as ordinary ones whose channels are then spread over space.
#pragma once

#include <functional>

#include "compiler/frontend/building.h"
#include "compiler/ops/window.h"

namespace ingot::frontend {

// The part of a spatial axis that the result keeps.
struct Crop {
  int64_t start;
  Extent size;
};

struct TransposedConv {
  Expr x, weights;  // Channels first, and [in, out / groups, taps...].
  Value* bias;      // May be null.
  int64_t groups;
  Window window;  // Its pads do not count.
  std::vector<Crop> crops;
  // In the place of each plain convolution. With one group, its channels are several rounds of the
  // result's.
  std::function<Expr(Expr x, Expr weights, const Window&)> convolve = {};

  // Whether one convolution for all of it would have zeros among its taps.
  bool needsZeroTaps() const;
  // An infinity times such a zero is NaN, so data that may not be finite takes several.
  Expr build(bool isFinite) const;
};

}  // namespace ingot::frontend
