#include "compiler/ops/matmul.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/matrix_product.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

Shape batchOf(const Shape& shape) { return shape.dropBack(2); }

Types inferMatMul(const Op& op) {
  const Value *left = op.operand(0), *right = op.operand(1);
  require(left->rank() >= 2 && (right->rank() == 2 || right->rank() == left->rank()) &&
              needEqual(left->dim(-1), right->dim(-2)),
          "cannot multiply ", left->type(), " by ", right->type());
  Type type{accumulatorOf(left->dtype(), right->dtype()),
            broadcastShapes(batchOf(left->shape()), batchOf(right->shape()))};
  type.shape.append({left->dim(-2), right->dim(-1)});
  if (op.operands().size() == 3) {
    require(op.operand(2)->type() == Type{type.dtype, {right->dim(-1)}}, "the bias ",
            op.operand(2)->type(), " does not fit ", type);
  }
  return {type};
}

template <class T>
std::vector<T> multiplyBatches(const Op& op, ArrayRef<Tensor> operands,
                               std::vector<T> (Tensor::*load)() const) {
  const std::vector<T> left = (operands[0].*load)(), right = (operands[1].*load)();
  const int64_t m = op.result()->dim(-2), n = op.result()->dim(-1), k = op.operand(0)->dim(-1);
  const Shape batch = batchOf(op.result()->shape());
  const auto matricesOf = [&](const Tensor& operand) {
    const auto rank = static_cast<int64_t>(batch.size());
    return stridedOffsets(batch, broadcastStrides(batchOf(operand.shape()), rank));
  };
  const std::vector<int64_t> lefts = matricesOf(operands[0]), rights = matricesOf(operands[1]);
  std::vector<T> out(op.result()->elements());
  for (size_t i = 0; i < lefts.size(); ++i) {
    multiplyMatrices(left.data() + lefts[i] * m * k, right.data() + rights[i] * k * n,
                     out.data() + i * m * n, m, k, n);
  }
  if (operands.size() == 3) {
    const std::vector<T> bias = (operands[2].*load)();
    for (size_t i = 0; i < out.size(); ++i) out[i] += bias[i % n];
  }
  return out;
}

Tensors evaluateMatMul(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  if (isFloat(type.dtype)) {
    return {Tensor::fromDoubles(type, multiplyBatches(op, operands, &Tensor::doubles))};
  }
  return {Tensor::fromInts(type, multiplyBatches(op, operands, &Tensor::ints))};
}

}  // namespace

const OpDef ops::MatMul{
    .name = "matmul",
    .minOperands = 2,
    .maxOperands = 3,
    .infer = inferMatMul,
    .evaluate = evaluateMatMul,
    .macs = [](const Op& op) { return op.result()->elements() * op.operand(0)->dim(-1); }};

Value* matmul(Builder& b, Value* left, Value* right) {
  require(left->rank() > 0 && right->rank() > 0, "cannot multiply ", left->type(), " by ",
          right->type());
  Shape leftShape = left->shape(), rightShape = right->shape();
  if (right->rank() == 1) rightShape.push_back(1);
  const size_t rank = std::max(leftShape.size(), rightShape.size());
  leftShape.insert(leftShape.begin(), rank - leftShape.size(), 1);
  if (rightShape.size() > 2) rightShape.insert(rightShape.begin(), rank - rightShape.size(), 1);
  Value* leftMatrix = reshape(b, left, leftShape);
  Value* result = b.create(ops::MatMul, {leftMatrix, reshape(b, right, rightShape)});
  Shape shape = result->shape();
  if (left->rank() == 1) shape.erase(shape.end() - 2);
  if (right->rank() == 1) shape.pop_back();
  return reshape(b, result, shape);
}

DType accumulatorOf(DType left, DType right) {
  // Weights less their zero point may need a ninth bit.
  if (isByte(left) && (isByte(right) || right == DType::I16)) return DType::I32;
  if (left == DType::I16 && right == DType::I8) return DType::I32;
  require(left == right && left != DType::Bool, "cannot multiply ", left, " by ", right);
  return left;
}

}  // namespace ingot
