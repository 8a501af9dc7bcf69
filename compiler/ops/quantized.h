// Ops between real numbers and quantized ones, and the integer arithmetic of quantized layers.
// docs/quantization.md gives the formulas.
#pragma once

#include <llvm/Support/MathExtras.h>

#include <functional>

#include "compiler/ir/builder.h"

namespace ingot {
namespace ops {

// (x, scale, zero), where scale and zero are repeated as an elementwise op's operands are. The real
// side is f32, and zero has the quantized side's type. Quantize rounds to even and saturates.
extern const OpDef Quantize, Dequantize;

// The rest give i8, and take the attributes of a Rescale.
// (sums, multipliers) {axis}: i32 sums, and a rank-1 i32 multiplier along the axis.
extern const OpDef Requantize;
// (a, b) {multipliers, offset}: (a * multipliers[0] + b * multipliers[1] + offset) >> shift.
extern const OpDef ScaledAdd;
// (a, b) {input_zeros, multiplier}: rescales the product of the operands less their zero points.
extern const OpDef ScaledMul;
// (x, indices, weights, indices, weights) {first, second, input_zero, multiplier}: a resize along
// two axes with i32 tables. Rescales the sum over x - input_zero, shifted right by kResizeShift.
extern const OpDef ScaledResize;
// (x, exponentials) {axis, unit}: the i32[256] table is indexed by an element's distance below the
// greatest. `unit` is the result for a probability of 1, times 2^16.
extern const OpDef ScaledSoftmax;

// (x, table): 8-bit elements, read as unsigned, index 256 entries of i8 or u8.
extern const OpDef Lookup;

}  // namespace ops

constexpr int kResizeShift = 8;

ArrayRef<const OpDef*> quantizedOps();

inline bool isByte(DType dtype) { return dtype == DType::I8 || dtype == DType::U8; }

// How a sum becomes an int8: zero + sum * 2^shift * multiplier / 2^32, rounded half up, and
// clamped.
struct Rescale {
  int64_t shift = 0, zero = 0, low = -128, high = 127;

  // Checks the attributes' ranges.
  static Rescale of(const Op& op);
  static std::vector<AttrSpec> withSpecs(std::vector<AttrSpec> others);
  Attrs with(Attrs others) const;

  // Sets the least shift under which `scale` has a multiplier.
  void fit(double scale);
  // Even, and at least 2.
  int64_t multiplierOf(double scale) const;

  int64_t apply(int64_t sum, int64_t multiplier) const;
  int64_t clamp(int64_t value) const { return std::clamp(value, low, high); }
};

// What a scaled_add or a scaled_mul makes of two elements.
std::function<int64_t(int64_t, int64_t)> pairFunctionOf(const Op& op);

// Joins tables that follow each other, and gives back `x` for one that changes nothing.
Value* lookup(Builder& b, Value* x, const Tensor& table);
// The table of a function of `from`'s values.
Tensor tableOf(DType from, DType to, llvm::function_ref<int64_t(int64_t)> function);
// Turns u8 into i8 by taking away 128, or back; gives back `x` if it is of that type.
Value* recenter(Builder& b, Value* x, DType to);
bool isRecentering(const Op& op);
// As i8 where they fit, otherwise as i16.
Tensor narrowestWeights(const Shape& shape, ArrayRef<int64_t> values);
// Integer weights less their zero points, in that form.
Tensor centeredWeights(const Tensor& weights, const Tensor& zeros);
// The elements of `tensor`, repeated as an elementwise operand's are to fill `shape`.
Tensor repeated(const Tensor& tensor, const Shape& shape);

}  // namespace ingot
