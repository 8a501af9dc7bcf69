// Smooth functions of quantized numbers, as the reference kernels tabulate them.
#pragma once

#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {

template <class Real>
using Curve = std::function<Real(Real)>;

// Of the node's i8 or i16 input.
Expr sampledCurve(Node& n, const Curve<float>& curve);

// 513 values that lie evenly over the range of an i16, worked out in floats or in doubles.
template <class Real>
Tensor curveOfShorts(const Curve<Real>& curve, Real inputScale, int64_t inputZero,
                     Real outputScale);
// Of i32 within the range of an i16.
Expr interpolated(Expr x, const Tensor& table);

// From i32 in steps of 1 / (3 * 4096) to i32 with 15 fraction bits, by a table of the sigmoid.
Expr tableSigmoid(Expr x);
Expr tableTanh(Expr x);

}  // namespace ingot::tflite
