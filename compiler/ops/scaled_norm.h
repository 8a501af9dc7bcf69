// Layer and RMS norms in integers. docs/reference/quantization.md gives the formulas.
#pragma once

#include "compiler/ops/quantized.h"

namespace ingot {

namespace ops {
// (x, factors) {kind, epsilon, input_zero?}, and the attributes of a Rescale. It works along the
// last axis, of i8 or i16. Epsilon is in squared steps of x. The i32[size, 2] factors are each
// position's even gain and its bias, which give steps of the result with `shift` fraction bits.
extern const OpDef ScaledNorm;
}  // namespace ops

// How a norm over `size` elements keeps its numbers within their words.
struct NormFormat {
  static constexpr int64_t kMostElements = 1 << 14;

  int64_t fractionBits;  // Of a normalized element.
  int64_t extraBits;     // The variance times size^2 has twice so many fraction bits.
  int64_t epsilon;       // In that form.

  static NormFormat of(int64_t size, DType dtype, double epsilon);
  static NormFormat of(const Op& norm);
};

}  // namespace ingot
