#include "compiler/ops/elementwise.h"

#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <numbers>

#include "compiler/ops/fixed_point.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"

namespace ingot {
namespace {

using Signature = ScalarFunction::Signature;
constexpr size_t kMaxArity = 3;

DType castTarget(const Op& op) {
  const std::optional<DType> to = parseDType(op.get(attr::to));
  require(to.has_value(), op.get(attr::to), " is not an element type");
  return *to;
}

Types inferElementwise(const Op& op) {
  const ScalarFunction& function = *op.def().scalar;
  Type type{op.operands().back()->dtype(), elementwiseShape(op)};
  for (const auto [index, operand] : llvm::enumerate(op.operands())) {
    const DType wanted =
        function.signature == Signature::Select && index == 0 ? DType::Bool : type.dtype;
    require(operand->dtype() == wanted, op.name(), " takes ", wanted, " here, not ",
            operand->type());
  }
  if (function.signature == Signature::Convert) return {Type{castTarget(op), type.shape}};
  require(isFloat(type.dtype) ? function.onFloats != nullptr : function.onInts != nullptr,
          op.name(), " does not take ", type.dtype);
  require(!function.isFixedPoint || type.dtype == DType::I16 || type.dtype == DType::I32, op.name(),
          " takes i16 or i32, not ", type.dtype);
  if (function.signature == Signature::Predicate) type.dtype = DType::Bool;
  return {type};
}

template <class T, class Function>
std::vector<T> applyToAll(const Shape& shape, ArrayRef<Tensor> operands,
                          std::vector<T> (Tensor::*load)() const, Function function) {
  std::vector<std::vector<T>> inputs;
  for (const Tensor& operand : operands) {
    const Ints strides = broadcastStrides(operand.shape(), static_cast<int64_t>(shape.size()));
    inputs.push_back((takeStrided(operand, shape, strides).*load)());
  }
  std::vector<T>& results = inputs.front();
  std::array<T, kMaxArity> x{};
  for (size_t i = 0; i < results.size(); ++i) {
    for (size_t k = 0; k < inputs.size(); ++k) x[k] = inputs[k][i];
    results[i] = function(x.data());
  }
  return std::move(results);
}

Tensors evaluateElementwise(const Op& op, ArrayRef<Tensor> operands) {
  const ScalarFunction& function = *op.def().scalar;
  const Type& type = op.result()->type();
  const DType dtype = operands.back().dtype();
  if (isFloat(dtype) || (dtype == DType::U64 && isFloat(type.dtype))) {
    return {Tensor::fromDoubles(
        type, applyToAll(type.shape, operands, &Tensor::doubles, function.onFloats))};
  }
  return {Tensor::fromInts(
      type, applyToAll(type.shape, operands, &Tensor::ints,
                       [&](const int64_t* x) { return function.onInts(x, dtype); }))};
}

std::vector<const OpDef*>& registered() {
  static std::vector<const OpDef*> defs;
  return defs;
}

OpDef define(const OpDef& self, const char* name, int arity, ScalarFunction function) {
  static std::deque<ScalarFunction> functions;
  registered().push_back(&self);
  OpDef def{.name = name,
            .minOperands = arity,
            .maxOperands = arity,
            .axisMap = AxisMap::AllOperands,
            .infer = inferElementwise,
            .evaluate = evaluateElementwise,
            .scalar = &functions.emplace_back(function)};
  if (function.signature == Signature::Convert) {
    def.attrs = {{"to", AttrKind::Word}, {"implicit", AttrKind::Int, true}};
  }
  return def;
}

// Integers are held as int64_t, a u64 by its bits. Arithmetic is unsigned, where it wraps.
uint64_t bits(int64_t x) { return static_cast<uint64_t>(x); }
bool less(int64_t a, int64_t b, DType dtype) {
  return dtype == DType::U64 ? bits(a) < bits(b) : a < b;
}
int64_t minOf(int64_t a, int64_t b, DType dtype) { return less(b, a, dtype) ? b : a; }
int64_t maxOf(int64_t a, int64_t b, DType dtype) { return less(a, b, dtype) ? b : a; }

int64_t quotient(int64_t a, int64_t b, DType dtype) {
  if (b == 0) return 0;
  if (dtype == DType::U64) return static_cast<int64_t>(bits(a) / bits(b));
  return b == -1 ? static_cast<int64_t>(0 - bits(a)) : a / b;
}

int64_t remainderOf(int64_t a, int64_t b, DType dtype) {
  return b == 0 ? 0 : static_cast<int64_t>(bits(a) - bits(quotient(a, b, dtype)) * bits(b));
}

template <class T>
T withSignOf(T divisor, T rest) {
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

int64_t power(int64_t base, int64_t exponent, DType dtype) {
  if (less(exponent, 0, dtype) && base != 1 && base != -1) return 0;
  uint64_t result = 1, square = bits(base);
  for (uint64_t rest = bits(exponent); rest != 0; rest >>= 1, square *= square) {
    if (rest & 1) result *= square;
  }
  return static_cast<int64_t>(result);
}

bool shiftsOut(int64_t count, DType dtype) { return bits(count) >= bits(bitsOf(dtype)); }

double minOf(double a, double b) { return std::isnan(b) || b < a ? b : a; }
double maxOf(double a, double b) { return std::isnan(b) || a < b ? b : a; }
double clip(double x, double low, double high) { return minOf(maxOf(x, low), high); }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double geluTanh(double x) {
  return 0.5 * x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

Types inferBiasAdd(const Op& op) {
  const Type& type = op.operand(0)->type();
  const Type wanted{type.dtype, {type.shape[op.get(attr::axis)]}};
  require(op.operand(1)->type() == wanted, "the bias is ", op.operand(1)->type(), ", not ", wanted);
  return {type};
}

Tensors evaluateBiasAdd(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  Shape shape(type.rank(), 1);
  shape[op.get(attr::axis)] = operands[1].elements();
  const Tensor both[] = {operands[0], operands[1].reshaped(shape)};
  if (isFloat(type.dtype)) {
    return {Tensor::fromDoubles(
        type, applyToAll(type.shape, both, &Tensor::doubles, ops::Add.scalar->onFloats))};
  }
  return {Tensor::fromInts(type, applyToAll(type.shape, both, &Tensor::ints, [&](const int64_t* x) {
                             return ops::Add.scalar->onInts(x, type.dtype);
                           }))};
}

}  // namespace

#define FLOATS(...) [](const double* x) -> double { return __VA_ARGS__; }
#define INTS(...) \
  [](const int64_t* x, [[maybe_unused]] DType t) { return static_cast<int64_t>(__VA_ARGS__); }
#define SCALAR(Op, name, arity, signature, ...) \
  const OpDef ops::Op = define(ops::Op, name, arity, {Signature::signature, __VA_ARGS__})

// clang-format off
SCALAR(Add, "add", 2, Same, FLOATS(x[0] + x[1]), INTS(bits(x[0]) + bits(x[1])));
SCALAR(Sub, "sub", 2, Same, FLOATS(x[0] - x[1]), INTS(bits(x[0]) - bits(x[1])));
SCALAR(Mul, "mul", 2, Same, FLOATS(x[0] * x[1]), INTS(bits(x[0]) * bits(x[1])));
SCALAR(Div, "div", 2, Same, FLOATS(x[0] / x[1]), INTS(quotient(x[0], x[1], t)));
SCALAR(Rem, "rem", 2, Same, FLOATS(std::fmod(x[0], x[1])), INTS(remainderOf(x[0], x[1], t)));
SCALAR(Mod, "mod", 2, Same, FLOATS(withSignOf(x[1], std::fmod(x[0], x[1]))),
       INTS(isSignedInt(t) ? withSignOf(x[1], remainderOf(x[0], x[1], t))
                           : remainderOf(x[0], x[1], t)));
SCALAR(Pow, "pow", 2, Same, FLOATS(std::pow(x[0], x[1])), INTS(power(x[0], x[1], t)));
SCALAR(Min, "min", 2, Same, FLOATS(minOf(x[0], x[1])), INTS(minOf(x[0], x[1], t)));
SCALAR(Max, "max", 2, Same, FLOATS(maxOf(x[0], x[1])), INTS(maxOf(x[0], x[1], t)));
SCALAR(Neg, "neg", 1, Same, FLOATS(-x[0]), INTS(0 - bits(x[0])));
SCALAR(Abs, "abs", 1, Same, FLOATS(std::fabs(x[0])),
       INTS(less(x[0], 0, t) ? 0 - bits(x[0]) : bits(x[0])));
SCALAR(Sign, "sign", 1, Same, FLOATS(x[0] > 0 ? 1 : x[0] < 0 ? -1 : x[0]),
       INTS(less(0, x[0], t) - less(x[0], 0, t)));
SCALAR(Floor, "floor", 1, Same, FLOATS(std::floor(x[0])));
SCALAR(Ceil, "ceil", 1, Same, FLOATS(std::ceil(x[0])));
SCALAR(Round, "round", 1, Same, FLOATS(std::nearbyint(x[0])));
SCALAR(Reciprocal, "reciprocal", 1, Same, FLOATS(1 / x[0]));
SCALAR(Sqrt, "sqrt", 1, Same, FLOATS(std::sqrt(x[0])));
SCALAR(Exp, "exp", 1, Same, FLOATS(std::exp(x[0])));
SCALAR(Log, "log", 1, Same, FLOATS(std::log(x[0])));
SCALAR(Erf, "erf", 1, Same, FLOATS(std::erf(x[0])));
SCALAR(Erfc, "erfc", 1, Same, FLOATS(std::erfc(x[0])));
SCALAR(Sin, "sin", 1, Same, FLOATS(std::sin(x[0])));
SCALAR(Cos, "cos", 1, Same, FLOATS(std::cos(x[0])));
SCALAR(Tan, "tan", 1, Same, FLOATS(std::tan(x[0])));
SCALAR(Asin, "asin", 1, Same, FLOATS(std::asin(x[0])));
SCALAR(Acos, "acos", 1, Same, FLOATS(std::acos(x[0])));
SCALAR(Atan, "atan", 1, Same, FLOATS(std::atan(x[0])));
SCALAR(Sinh, "sinh", 1, Same, FLOATS(std::sinh(x[0])));
SCALAR(Cosh, "cosh", 1, Same, FLOATS(std::cosh(x[0])));
SCALAR(Tanh, "tanh", 1, Same, FLOATS(std::tanh(x[0])));
SCALAR(Asinh, "asinh", 1, Same, FLOATS(std::asinh(x[0])));
SCALAR(Acosh, "acosh", 1, Same, FLOATS(std::acosh(x[0])));
SCALAR(Atanh, "atanh", 1, Same, FLOATS(std::atanh(x[0])));
SCALAR(Relu, "relu", 1, Same, FLOATS(maxOf(x[0], 0)), INTS(maxOf(x[0], 0, t)));
SCALAR(Sigmoid, "sigmoid", 1, Same, FLOATS(sigmoid(x[0])));
SCALAR(Silu, "silu", 1, Same, FLOATS(x[0] * sigmoid(x[0])));
SCALAR(Softplus, "softplus", 1, Same,
       FLOATS(maxOf(x[0], 0) + std::log1p(std::exp(-std::fabs(x[0])))));
SCALAR(Gelu, "gelu", 1, Same, FLOATS(0.5 * x[0] * std::erfc(-x[0] / std::numbers::sqrt2)));
SCALAR(GeluTanh, "gelu_tanh", 1, Same, FLOATS(geluTanh(x[0])));
SCALAR(HardSwish, "hard_swish", 1, Same, FLOATS(x[0] * clip(x[0] / 6 + 0.5, 0, 1)));
SCALAR(Clip, "clip", 3, Same, FLOATS(clip(x[0], x[1], x[2])),
       INTS(minOf(maxOf(x[0], x[1], t), x[2], t)));
SCALAR(PRelu, "prelu", 2, Same, FLOATS(x[0] < 0 ? x[0] * x[1] : x[0]),
       INTS(less(x[0], 0, t) ? bits(x[0]) * bits(x[1]) : bits(x[0])));
SCALAR(Elu, "elu", 2, Same, FLOATS(x[0] < 0 ? x[1] * std::expm1(x[0]) : x[0]));
SCALAR(HardSigmoid, "hard_sigmoid", 3, Same, FLOATS(clip(x[1] * x[0] + x[2], 0, 1)));
SCALAR(Equal, "equal", 2, Predicate, FLOATS(x[0] == x[1]), INTS(x[0] == x[1]));
SCALAR(Less, "less", 2, Predicate, FLOATS(x[0] < x[1]), INTS(less(x[0], x[1], t)));
SCALAR(LessEqual, "less_equal", 2, Predicate, FLOATS(x[0] <= x[1]), INTS(!less(x[1], x[0], t)));
SCALAR(IsNan, "is_nan", 1, Predicate, FLOATS(std::isnan(x[0])));
SCALAR(And, "and", 2, Same, nullptr, INTS(x[0] & x[1]));
SCALAR(Or, "or", 2, Same, nullptr, INTS(x[0] | x[1]));
SCALAR(Xor, "xor", 2, Same, nullptr, INTS(x[0] ^ x[1]));
SCALAR(Not, "not", 1, Same, nullptr, INTS(t == DType::Bool ? x[0] ^ 1 : ~x[0]));
SCALAR(ShiftLeft, "shift_left", 2, Same, nullptr,
       INTS(shiftsOut(x[1], t) ? 0 : bits(x[0]) << x[1]));
SCALAR(ShiftRight, "shift_right", 2, Same, nullptr,
       INTS(shiftsOut(x[1], t) ? 0 : isSignedInt(t) ? bits(x[0] >> x[1]) : bits(x[0]) >> x[1]));
SCALAR(HighMul, "high_mul", 2, Same, nullptr, INTS(highProduct(x[0], x[1], bitsOf(t))), true);
SCALAR(RoundingShift, "rounding_shift", 2, Same, nullptr, INTS(roundingShift(x[0], x[1])), true);
SCALAR(FixedReciprocal, "fixed_reciprocal", 1, Same, nullptr,
       INTS(fixedReciprocal(x[0], bitsOf(t))), true);
SCALAR(LeadingZeros, "leading_zeros", 1, Same, nullptr,
       INTS(x[0] < 0 ? 0 : bitsOf(t) - std::bit_width(bits(x[0]))), true);
SCALAR(Select, "select", 3, Select, FLOATS(x[0] != 0 ? x[1] : x[2]), INTS(x[0] ? x[1] : x[2]));
SCALAR(Cast, "cast", 1, Convert, FLOATS(x[0]), INTS(x[0]));
// clang-format on

const OpDef ops::BiasAdd{.name = "bias_add",
                         .minOperands = 2,
                         .maxOperands = 2,
                         .attrs = {{"axis", AttrKind::Axis}},
                         .axisMap = AxisMap::FirstOperand,
                         .infer = inferBiasAdd,
                         .evaluate = evaluateBiasAdd};

ArrayRef<const OpDef*> elementwiseOps() { return registered(); }

Shape elementwiseShape(const Op& op) {
  Shape shape;
  for (const Value* operand : op.operands()) shape = broadcastShapes(shape, operand->shape());
  for (const Value* operand : op.operands()) {
    require(operand->rank() == 0 || operand->rank() == std::ssize(shape), operand->type(),
            " has neither rank 0 nor the result's rank");
  }
  return shape;
}

Values alignedRanks(Builder& b, ArrayRef<Value*> operands) {
  Shape result;
  for (const Value* operand : operands) result = broadcastShapes(result, operand->shape());
  Values aligned(operands);
  for (Value*& operand : aligned) {
    if (operand->rank() == 0) continue;
    Shape shape = operand->shape();
    shape.insert(shape.begin(), result.size() - shape.size(), 1);
    operand = reshape(b, operand, shape);
  }
  return aligned;
}

Value* elementwise(Builder& b, const OpDef& def, ArrayRef<Value*> operands) {
  return b.create(def, alignedRanks(b, operands));
}

Value* elementwise(Builder& b, const OpDef& def, Value* x,
                   std::initializer_list<double> parameters) {
  Values operands{x};
  for (const double parameter : parameters) operands.push_back(b.scalar(x->dtype(), parameter));
  return b.create(def, operands);
}

Value* cast(Builder& b, Value* x, DType to) {
  return x->dtype() == to ? x : b.create(ops::Cast, x, {{"to", nameOf(to).str()}});
}

Value* biasAdd(Builder& b, Value* x, Value* bias, int64_t axis) {
  return b.create(ops::BiasAdd, {x, bias}, {{"axis", axis}});
}

}  // namespace ingot
