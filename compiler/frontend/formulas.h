// Computations of several ops that more than one format has as an operator.
#pragma once

#include "compiler/frontend/building.h"

namespace ingot::frontend {

// Cuts an axis to `size`, or fills it up with zeros.
Expr cutOrPadded(Expr x, int64_t axis, int64_t size);
// The Fourier transform along the axis before the last, which holds the parts of a number.
Expr transformed(Expr x, int64_t length, bool inverse, bool onesided);

// x / (bias + alpha * the mean of the squares of `size` neighbours) ^ beta
struct LocalResponse {
  int64_t size;
  double alpha, beta, bias;
};
Expr locallyNormalized(Expr x, int64_t axis, const LocalResponse& how);

}  // namespace ingot::frontend
