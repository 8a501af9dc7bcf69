#include "compiler/ops/quantized.h"

#include <cmath>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/interpolate.h"
#include "compiler/ops/scaled_norm.h"

namespace ingot {
namespace {

void checkScaleAndZero(const Op& op, DType quantized) {
  require(op.operand(1)->dtype() == DType::F32, "the scale must be f32");
  require(op.operand(2)->dtype() == quantized, "the zero point must be ", quantized);
  require(elementwiseShape(op) == op.operand(0)->shape(), "the scale ", op.operand(1)->type(),
          " or the zero point ", op.operand(2)->type(), " does not fit ", op.operand(0)->type());
}

Types inferQuantize(const Op& op) {
  const DType to = op.operand(2)->dtype();
  require(op.operand(0)->dtype() == DType::F32 && isInt(to) && bitsOf(to) <= 16, "cannot quantize ",
          op.operand(0)->type(), " to ", to);
  checkScaleAndZero(op, to);
  Quantizing::of(op);
  return {Type{to, op.operand(0)->shape()}};
}

Types inferDequantize(const Op& op) {
  checkScaleAndZero(op, op.operand(0)->dtype());
  return {Type{DType::F32, op.operand(0)->shape()}};
}

template <class Function>
Tensors mapScaled(const Op& op, ArrayRef<Tensor> operands, Function function) {
  const Type& type = op.result()->type();
  std::vector<double> values = operands[0].doubles();
  const std::vector<double> scales = repeated(operands[1], type.shape).doubles();
  const std::vector<double> zeros = repeated(operands[2], type.shape).doubles();
  for (size_t i = 0; i < values.size(); ++i) values[i] = function(values[i], scales[i], zeros[i]);
  return {Tensor::fromDoubles(type, values)};
}

Tensors evaluateQuantize(const Op& op, ArrayRef<Tensor> operands) {
  const auto low = static_cast<double>(lowestOf(op.result()->dtype()));
  const auto high = static_cast<double>(highestOf(op.result()->dtype()));
  const Quantizing how = Quantizing::of(op);
  return mapScaled(op, operands, [&](double x, double scale, double zero) {
    return std::fmin(std::fmax(how.steps(x, scale) + zero, low), high);
  });
}

Tensors evaluateDequantize(const Op& op, ArrayRef<Tensor> operands) {
  return mapScaled(op, operands, [](double x, double scale, double zero) {
    return static_cast<float>(x - zero) * scale;
  });
}

Types inferLookup(const Op& op) {
  const Value *x = op.operand(0), *table = op.operand(1);
  require(isByte(x->dtype()) && isByte(table->dtype()) && table->constant() &&
              table->shape() == Shape{256},
          "takes 8-bit elements and a constant table of 256");
  return {Type{table->dtype(), x->shape()}};
}

Tensor lookedUp(const Tensor& x, const Tensor& table) {
  const ArrayRef<char> entries = table.bytes();
  std::vector<char> bytes = x.bytes().vec();
  for (char& byte : bytes) byte = entries[static_cast<uint8_t>(byte)];
  return {Type{table.dtype(), x.shape()}, std::move(bytes)};
}

Tensor recenteringTable(DType to) {
  const bool toSigned = to == DType::I8;
  return tableOf(toSigned ? DType::U8 : DType::I8, to,
                 [&](int64_t x) { return toSigned ? x - 128 : x + 128; });
}

}  // namespace

const OpDef ops::Quantize{
    .name = "quantize",
    .minOperands = 3,
    .maxOperands = 3,
    .attrs = {{"rounding", AttrKind::Word, true}, {"arithmetic", AttrKind::Word, true}},
    .axisMap = AxisMap::AllOperands,
    .infer = inferQuantize,
    .evaluate = evaluateQuantize};

const OpDef ops::Dequantize{.name = "dequantize",
                            .minOperands = 3,
                            .maxOperands = 3,
                            .axisMap = AxisMap::AllOperands,
                            .infer = inferDequantize,
                            .evaluate = evaluateDequantize,
                            .folds = false};

const OpDef ops::Lookup{.name = "lookup",
                        .minOperands = 2,
                        .maxOperands = 2,
                        .axisMap = AxisMap::FirstOperand,
                        .infer = inferLookup,
                        .evaluate = [](const Op&, ArrayRef<Tensor> operands) {
                          return Tensors{lookedUp(operands[0], operands[1])};
                        }};

ArrayRef<const OpDef*> quantizedOps() {
  using namespace ops;
  static const OpDef* const all[] = {&Quantize,   &Dequantize,   &Requantize,   &ScaledAdd,
                                     &ScaledMul,  &ScaledMatMul, &ScaledResize, &ScaledSoftmax,
                                     &ScaledNorm, &Lookup,       &Interpolate};
  return all;
}

Quantizing Quantizing::of(const Op& op) {
  const StringRef rounding = op.get(attr::rounding, ""), arithmetic = op.get(attr::arithmetic, "");
  if (rounding.empty() && arithmetic.empty()) return {};
  require(rounding == "away", "a quantize's rounding is away, or is left out with its arithmetic");
  if (arithmetic.empty()) return {true, std::nullopt};
  require(arithmetic == "tflite" || arithmetic == "tflite_micro",
          "the arithmetic is tflite or tflite_micro, not ", arithmetic);
  return {true, arithmetic == "tflite" ? Arithmetic::TfLite : Arithmetic::TfLiteMicro};
}

Attrs Quantizing::attrs() const {
  Attrs all;
  if (tiesAway) all.set(attr::rounding, "away");
  if (tiesAway && arithmetic)
    all.set(attr::arithmetic, arithmetic == Arithmetic::TfLite ? "tflite" : "tflite_micro");
  return all;
}

double Quantizing::steps(double real, double scale) const {
  const auto quotient = static_cast<float>(real / scale);
  return tiesAway ? std::round(quotient) : std::nearbyint(quotient);
}

Value* lookup(Builder& b, Value* x, const Tensor& table) {
  if (const Op* before = x->producer(ops::Lookup)) {
    return lookup(b, before->operand(0), lookedUp(*before->operand(1)->constant(), table));
  }
  if (table.identical(tableOf(x->dtype(), x->dtype(), [](int64_t same) { return same; }))) return x;
  return b.create(ops::Lookup, {x, b.constant(table, "table")});
}

Tensor tableOf(DType from, DType to, llvm::function_ref<int64_t(int64_t)> function) {
  std::vector<int64_t> entries(256);
  for (int64_t i = 0; i < 256; ++i) entries[i] = function(i > highestOf(from) ? i - 256 : i);
  return Tensor::fromInts({to, {256}}, entries);
}

Value* recenter(Builder& b, Value* x, DType to) {
  return x->dtype() == to ? x : lookup(b, x, recenteringTable(to));
}

bool isRecentering(const Op& op) {
  return op.is(ops::Lookup) && op.operand(0)->dtype() != op.result()->dtype() &&
         op.operand(1)->constant()->identical(recenteringTable(op.result()->dtype()));
}

Tensor narrowestWeights(const Shape& shape, ArrayRef<int64_t> values) {
  const bool fits = llvm::all_of(values, llvm::isInt<8>);
  return Tensor::fromInts({fits ? DType::I8 : DType::I16, shape}, values);
}

Tensor centeredWeights(const Tensor& weights, const Tensor& zeros) {
  if (weights.dtype() == DType::I8 && zeros.splat() == 0.0) return weights;
  std::vector<int64_t> values = weights.ints();
  const std::vector<int64_t> offsets = repeated(zeros, weights.shape()).ints();
  for (size_t i = 0; i < values.size(); ++i) values[i] -= offsets[i];
  return narrowestWeights(weights.shape(), values);
}

Tensor repeated(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  return takeStrided(tensor, shape, broadcastStrides(tensor.shape(), std::ssize(shape)));
}

}  // namespace ingot
