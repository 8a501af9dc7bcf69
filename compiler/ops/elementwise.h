// Ops that apply one scalar function. An operand has rank 0 or the result's rank, and is repeated
// along its axes of size 1. Parameters, such as a clip's bounds, are operands too.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

struct ScalarFunction {
  enum class Signature : uint8_t {
    Same,       // Operands and result have one element type.
    Predicate,  // The result is bool.
    Select,     // The first operand is bool.
    Convert,    // The attribute `to` names the result's type.
  };
  Signature signature = Signature::Same;
  // Each is null where the function does not take such elements. Bools count as integers.
  double (*onFloats)(const double* x) = nullptr;
  int64_t (*onInts)(const int64_t* x, DType dtype) = nullptr;
  bool isFixedPoint = false;  // It then takes i16 and i32 alone.
};

namespace ops {
// Integer results wrap. An integer Div truncates; Div, Mod and Rem by zero give 0. Mod has the
// divisor's sign and Rem the dividend's. Min and Max give NaN if either operand is NaN.
extern const OpDef Add, Sub, Mul, Div, Mod, Rem, Pow, Min, Max;
// Round goes to the nearest even.
extern const OpDef Neg, Abs, Sign, Floor, Ceil, Round, Reciprocal, Sqrt, Exp, Log, Erf, Erfc;
extern const OpDef Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh;
extern const OpDef Relu, Sigmoid, Silu, Softplus, Gelu, GeluTanh, HardSwish;
extern const OpDef Clip;         // (x, low, high): min(max(x, low), high)
extern const OpDef PRelu;        // (x, slope)
extern const OpDef Elu;          // (x, alpha)
extern const OpDef HardSigmoid;  // (x, alpha, beta): clip(alpha * x + beta, 0, 1)
extern const OpDef Equal, Less, LessEqual, IsNan;
// Bitwise on integers, logical on bools. A shift by the type's width or more gives 0.
extern const OpDef And, Or, Xor, Not, ShiftLeft, ShiftRight;
// On i16 and i32: see fixed_point.h.
extern const OpDef HighMul, RoundingShift, FixedReciprocal, LeadingZeros;
extern const OpDef Select;  // (condition, then, otherwise)
// {to, implicit?}. A float becomes an integer by truncation, saturating, with NaN as 0. An implicit
// cast exists only until widenSmallTypes.
extern const OpDef Cast;

// (x, bias) {axis}: adds a rank-1 bias along one axis. It has no scalar function of its own.
extern const OpDef BiasAdd;
}  // namespace ops

ArrayRef<const OpDef*> elementwiseOps();
inline bool isPointwise(const Op& op) { return op.isElementwise() || op.is(ops::BiasAdd); }
// The shape that all of the op's operands are repeated to; an Error if they do not fit.
Shape elementwiseShape(const Op& op);

// Gives lower-rank operands leading axes, so that they broadcast as in NumPy.
Values alignedRanks(Builder& b, ArrayRef<Value*> operands);
Value* elementwise(Builder& b, const OpDef& def, ArrayRef<Value*> operands);
// `def(x, parameters...)`, with the parameters as constants of x's element type.
Value* elementwise(Builder& b, const OpDef& def, Value* x,
                   std::initializer_list<double> parameters);
Value* cast(Builder& b, Value* x, DType to);
Value* biasAdd(Builder& b, Value* x, Value* bias, int64_t axis);

}  // namespace ingot
