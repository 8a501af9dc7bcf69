#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (a, b, bias?): [..., m, k] by [k, n], or by [..., k, n] of the same rank, with batch axes of size
// 1 repeated. Only `fuse` gives it a bias, which lies along n.
extern const OpDef MatMul;
}  // namespace ops

// Takes any ranks, as NumPy's matmul does.
Value* matmul(Builder& b, Value* left, Value* right);

// What sums of products of these elements are: i32 for 8-bit integers and for i16 by i8, and
// otherwise the same type.
DType accumulatorOf(DType left, DType right);

}  // namespace ingot
