// Arithmetic on i16 that has no op of its own, as elementwise formulas.
#pragma once

#include "compiler/ops/expr.h"
#include "passes/quantized/lowering.h"

namespace ingot::quantized {

// As i32, less its zero point.
Expr centered(Builder& b, const Scaled& x);

// The result from i32 or i64 numbers of at most `reach`, that are each worth `scale`. Null if the
// scales are too far apart.
Value* rescaledByFormula(Expr numbers, double reach, double scale, const Destination& to);
// The same from i64, with a scale and a real bias for each position along an axis.
Value* rescaledByFormula(Expr numbers, double reach, int64_t axis, ArrayRef<double> scales,
                         ArrayRef<double> bias, const Destination& to);

// `resizes` follow each other, and the first takes x.
Value* resizedByFormula(Builder& b, const Scaled& x, ArrayRef<const Op*> resizes,
                        const Destination& to);

}  // namespace ingot::quantized
