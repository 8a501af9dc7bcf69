// Products of 8-bit integers whose scales and zero points may come at run time.
#pragma once

#include "compiler/frontend/walk/node.h"
#include "compiler/ops/quantized.h"

namespace ingot::frontend {

// A scale or zero point for all of `x`, for each position along `axis`, or already of x's rank.
Expr fitted(Expr parameter, const Value* x, int64_t axis);
Expr quantized(Expr x, Expr scale, Value* zero, Quantizing how = {});

struct ScaledBytes {
  Expr values, scale, zero;
};
// As u8, with the scale that spans its values and 0.
ScaledBytes dynamicallyQuantized(Expr x);

// The i32 sums over the operands less their zero points.
Expr integerProduct(Expr a, Expr aZero, Expr b, Expr bZero);
// The same, for the node's window and groups.
Expr integerConvolution(Node& n, Expr x, Expr zero, Expr w, Expr wZero);
// The real matrix product.
Expr scaledProduct(const ScaledBytes& a, const ScaledBytes& b);

}  // namespace ingot::frontend
