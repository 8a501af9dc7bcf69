// A one-hot encoding times a matrix picks a row of the matrix.
#include <cmath>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

// The condition, if `value` is 1 where that holds and 0 elsewhere.
Value* indicatorOf(Value* value) {
  if (const Op* cast = value->producer(ops::Cast)) return cast->operand(0);
  const Op* select = value->producer(ops::Select);
  const bool indicates =
      select && scalarOf(select->operand(1)) == 1 && scalarOf(select->operand(2)) == 0;
  return indicates && select->operand(0)->shape() == value->shape() ? select->operand(0) : nullptr;
}

// Whether it is 0, 1, 2, ... along its last axis, and has no other.
bool countsUp(const Value* value) {
  const Tensor* data = dataOf(value);
  return data && value->rank() > 0 && value->elements() == value->dim(-1) &&
         llvm::equal(data->ints(), iota(value->elements()));
}

Value* gatherRows(Op& op, Builder& b) {
  const Tensor* matrix = dataOf(op.operand(1));
  const Value* condition = indicatorOf(op.operand(0));
  const Op* equal = condition ? condition->producer(ops::Equal) : nullptr;
  if (!equal || !matrix || matrix->type().rank() != 2 || op.operands().size() != 2) return nullptr;
  Value *index = equal->operand(0), *classes = equal->operand(1);
  if (index->constant()) std::swap(index, classes);
  const int64_t count = matrix->shape()[0];
  // Zero times an infinity would have been NaN.
  const auto isFinite = [](double x) { return std::isfinite(x); };
  if (!isInt(index->dtype()) || index->dtype() == DType::U64 || index->rank() == 0 ||
      index->dim(-1) != 1 || !countsUp(classes) || classes->elements() != count ||
      !isFloat(matrix->dtype()) || !llvm::all_of(matrix->doubles(), isFinite)) {
    return nullptr;
  }
  // An index that matches no class becomes -1 or `count`, and both are an added row of zeros.
  if (index->dtype() != DType::I32) index = cast(b, index, DType::I64);
  index = elementwise(b, ops::Clip, index, {-1, static_cast<double>(count)});
  Value* zeros = b.constant(Tensor::filled({matrix->dtype(), {1, matrix->shape()[1]}}, 0));
  Value* rows = gather(b, concat(b, {op.operand(1), zeros}, 0), index, 0);
  return reshape(b, rows, op.result()->shape());
}

}  // namespace

Rules oneHotRules() {
  static const Rule rules[] = {{&ops::MatMul, gatherRows, "raised one-hot product to gather"}};
  return rules;
}

}  // namespace ingot
