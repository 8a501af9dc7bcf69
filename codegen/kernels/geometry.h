// A channels-last convolution or pool as the runtime's two axes.
#pragma once

#include "codegen/kernels/emitter.h"

namespace ingot {

struct AxisGeometry {
  int64_t in = 1, out = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
  int64_t slots = 1;  // Along a ring, the kernel counts on through so many calls' outputs.

  int64_t span() const { return (taps - 1) * dilation + 1; }
  int64_t allInputs() const { return in + (slots - 1) * out * stride; }
  bool isIdentity() const { return taps == 1 && stride == 1 && pad == 0 && in == out; }
  bool isPadded() const { return pad > 0 || (out - 1) * stride - pad + span() > in; }
  std::string type() const;  // The runtime's Axis.
};

struct Geometry {
  int64_t batch = 1;
  AxisGeometry y, x;
  // Whether y is the tensors' axis 1, so that the kernel's rows are the planner's.
  bool keepsRows = true;

  int64_t pixels() const { return batch * y.out * x.out; }
  int64_t taps() const { return y.taps * x.taps; }
  bool isPointwise() const { return y.isIdentity() && x.isIdentity(); }
  std::optional<RowAccess> rowAccess() const;
  // Y, X, In and kBatch, with which the parameters of a window start.
  Members members(StringRef inputImage) const;
};

// The ways to see the op; none above two spatial axes. An image that is one pixel wide can also be
// taken as one row, which is faster but cannot run row by row.
SmallVector<Geometry, 2> geometriesOf(const Layer& convOrPool);

// The cells of a Split whose pixels are patches of this many outputs.
Ints patchCells(const Op& conv, const Geometry& geometry, int64_t height, int64_t width);

// An average pool's y and x, with the padding that it counts taken as input.
std::pair<AxisGeometry, AxisGeometry> countedAxesOf(const Op& pool, const Geometry& geometry);

}  // namespace ingot
