// Ops between real numbers and quantized ones, and the integer arithmetic of quantized layers.
// docs/reference/quantization.md gives the formulas.
#pragma once

#include <llvm/Support/MathExtras.h>

#include <functional>

#include "compiler/ir/arithmetic.h"
#include "compiler/ir/builder.h"
#include "compiler/ops/fixed_point.h"

namespace ingot {
namespace ops {

// (x, scale, zero), where scale and zero are repeated as an elementwise op's operands are. The real
// side is f32, and zero has the quantized side's type. Quantize saturates: see Quantizing.
extern const OpDef Quantize, Dequantize;

// The rest take i8 or i16, give either, and have the attributes of a Rescale. Under a rounding
// other than the plain one, each multiplier has its shift: in `shifts`, or in a second column.
// (sums, multipliers) {axis, steep?}: i32 sums, and an i32 multiplier for each position of the
// axis. Without `steep`, no multiplier may be steep.
extern const OpDef Requantize;
// (a, b) {multipliers, offset}, of i8: (a * multipliers[0] + b * multipliers[1] + offset) >> shift.
// Rounding twice, {input_zeros, multipliers}: each operand less its zero point is shifted left by
// sumBitsOf and multiplied, and the sum is rescaled by the third. A negative multiplier subtracts.
extern const OpDef ScaledAdd;
// (a, b) {input_zeros, multiplier}: rescales the product of the operands less their zero points.
extern const OpDef ScaledMul;
// (a, b) {input_zeros, multiplier}: the same for a matmul of two tensors with one batch, of which b
// is i8.
extern const OpDef ScaledMatMul;
// (x, indices, weights, indices, weights) {first, second, input_zero, multiplier}: a resize of i8
// along two axes with i32 tables. Rescales the sum over x - input_zero, shifted right by
// resizeShiftOf.
extern const OpDef ScaledResize;
// (x, exponentials) {axis, unit}: the i32[256] table is indexed by an element's distance below the
// greatest. For i16 the distance's high byte has that table, and its low byte another after it.
// `unit` is the result for a probability of 1, with unitBitsOf fraction bits. Rounding twice is for
// i8: that result is 256, and the table has 31 fraction bits.
extern const OpDef ScaledSoftmax;

// (x, table): 8-bit elements, read as unsigned, index 256 entries of i8 or u8.
extern const OpDef Lookup;

}  // namespace ops

constexpr int kResizeShift = 8;
inline int sumBitsOf(DType first, DType second) {
  return first == DType::I8 && second == DType::I8 ? 20 : 15;
}
inline int unitBitsOf(DType result) { return result == DType::I8 ? 16 : 8; }
inline int resizeShiftOf(const Op& resize) { return resize.has(attr::rounding) ? 0 : kResizeShift; }

// A quantize's attributes {rounding?, arithmetic?}.
struct Quantizing {
  bool tiesAway = false;  // From zero. Otherwise they go to even.
  // What `lower-quantized` may put in the place of the float ops before it. With none, only what
  // gives the same bytes.
  std::optional<Arithmetic> arithmetic = Arithmetic::Onnx;

  static Quantizing of(const Op& op);
  Attrs attrs() const;
  double steps(double real, double scale) const;
  bool operator==(const Quantizing&) const = default;
};

ArrayRef<const OpDef*> quantizedOps();

inline bool isByte(DType dtype) { return dtype == DType::I8 || dtype == DType::U8; }

// Those of the activations of integer layers.
inline bool isQuantizedType(DType dtype) { return dtype == DType::I8 || dtype == DType::I16; }
inline bool holds(DType dtype, int64_t value) {
  return value >= lowestOf(dtype) && value <= highestOf(dtype);
}
// The attribute `to`, which is left out for i8.
DType resultTypeIn(const Attrs& attrs);
Attrs withResultType(Attrs attrs, DType dtype);

// How a sum becomes an i8 or an i16: zero + sum * multiplier, clamped. Under the plain rounding a
// multiplier is worth value * 2^shift / 2^32, and ties go up.
struct Rescale {
  int64_t shift = 0, zero = 0, low = -128, high = 127;
  Rounding rounding = Rounding::Plain;
  DType dtype = DType::I8;

  // With the type's whole range.
  static Rescale to(DType dtype, int64_t zero = 0) {
    return {.zero = zero, .low = lowestOf(dtype), .high = highestOf(dtype), .dtype = dtype};
  }
  // Checks the attributes' ranges.
  static Rescale of(const Op& op);
  static std::vector<AttrSpec> withSpecs(std::vector<AttrSpec> others);
  Attrs with(Attrs others) const;

  // Sets the least shift under which `scale` has a multiplier.
  void fit(double scale);
  // Even, and at least 2.
  int64_t multiplierOf(double scale) const;

  void check(Multiplier by) const;
  int64_t apply(int64_t sum, Multiplier by) const;
  double worthOf(Multiplier by) const;
  int64_t clamp(int64_t value) const { return std::clamp(value, low, high); }
};

// An op's attribute `multiplier` with its shift, and the reverse.
Multiplier multiplierIn(const Attrs& attrs);
Attrs withMultiplier(Attrs attrs, Multiplier by);
std::vector<Multiplier> multipliersIn(const Tensor& table);
// What an average pool multiplies the sum of so many taps by.
Multiplier multiplierOfPool(const Op& pool, int64_t count);

// Whether it is a scaled_add with the plain rounding, and no `even_from`, of a constant for each
// position of the last axis.
bool addsBias(const Op& op);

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
