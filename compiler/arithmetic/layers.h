// The ops that give the bytes of TensorFlow Lite's reference kernels, from the scales around
// them.
#pragma once

#include "compiler/arithmetic/scales.h"
#include "compiler/ops/window.h"

namespace ingot::quantized {

// Of i32 sums, each worth its channel's scale in steps of the result. Null for a fully connected
// layer whose bytes no multiplier gives.
Value* requantizedSums(Builder& b, Value* sums, int64_t axis, ArrayRef<double> scales, Rescale to,
                       Rounding rounding);
Value* requantizedSums(Builder& b, Value* sums, int64_t axis, ArrayRef<Multiplier> multipliers,
                       Rescale to, Rounding rounding);
// LiteRT multiplies such a layer's sums in doubles, and so rounds once.
inline Rounding roundingOfDenseLayers(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::TfLite ? Rounding::Once : Rounding::Twice;
}

// Both operands are first brought to one scale, with `bits` more bits.
struct CommonScale {
  Multiplier first, second;
  double scale;

  static CommonScale of(const Scaled& first, const Scaled& second, int bits);
};
Value* scaledSum(Builder& b, const Scaled& first, const Scaled& second, bool subtracts,
                 const Destination& to);
Multiplier multiplierOfProduct(const Scaled& first, const Scaled& second, const Destination& to);
Value* scaledProduct(Builder& b, const Scaled& first, const Scaled& second, const Destination& to);
Value* scaledMatMul(Builder& b, const Scaled& first, const Scaled& second, const Destination& to);

// A pool's attributes for the average of the integers themselves, with ties away from `centre`.
Attrs averaging(Attrs pool, int64_t centre, Rescale to);
// For sums of `count` elements.
Multiplier multiplierOfMean(const Scaled& x, int64_t count, const Destination& to);
// The same for the sum of a window times a multiplier. It has no padding.
Attrs summing(Attrs pool, const Scaled& x, Multiplier by, Rescale to);
// Lays the axes together, and pools over all of them. `pool` gets the integers and the attributes
// of the window, and may give null.
Value* reducedByPool(Builder& b, Value* x, Ints axes,
                     llvm::function_ref<Value*(Value*, Attrs)> pool);

// What each distance below the greatest element, from 0 to 255, is worth with five integer bits.
struct SoftmaxTables {
  Tensor differences, exponentials;
  Multiplier multiplier;
  int64_t reach;  // Past this distance the exponential is taken as 0.

  static SoftmaxTables of(double scale);
};
// The result has the scale 1 / 256 and the zero point -128.
Value* scaledSoftmax(Builder& b, const Scaled& x, int64_t axis, Rescale to = {.zero = -128});

}  // namespace ingot::quantized
