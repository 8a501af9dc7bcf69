#include "compiler/onnx/parts/precision.h"

#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/ir/work.h"
#include "compiler/onnx/packing1/count_tracing.h"
#include "compiler/ops/widen.h"

namespace ingot::frontend {
namespace {

bool isHalf(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }

// The float types among the tensors, each once.
SmallVector<DType> floatTypesOf(const Items& items) {
  SmallVector<DType> types;
  for (const Item& item : items) {
    if (item.value && isFloat(item.value->dtype()) &&
        !llvm::is_contained(types, item.value->dtype())) {
      types.push_back(item.value->dtype());
    }
  }
  return types;
}

Value* widened(Node& n, Value* x) {
  const Tensor* data = x->constant();
  if (!data) return implicitCast(n.b, x, DType::F32);
  Value*& wide = n.scope().widenedConstants[x];
  if (!wide) {
    spendWork(x->elements());
    wide = n.b.constant(Tensor::fromDoubles({DType::F32, x->shape()}, data->doubles()), x->name());
  }
  return wide;
}

}  // namespace

Items importInFullPrecision(const Operator& op, Node& n) {
  const Items inputs = inputsOf(n);
  const SmallVector<DType> types = floatTypesOf(inputs);
  if (!op.computes || llvm::none_of(types, isHalf)) return importWithCounts(op, n);
  if (n.packing() == Packing::V1) {
    n.scope().session().note(
        "packing 1 rounds what it derives from 16-bit floats, such as a batch norm's scale, to 16 "
        "bits; packing 2 does not");
    return importWithCounts(op, n);
  }
  // With several types or results, only the operator knows which result has which type.
  const bool isPlain = types.size() == 1 && n.outputCount() == 1;
  Items stated = isPlain ? Items() : importWithCounts(op, n);
  if (anyFailed(stated)) return stated;
  for (size_t index = 0; index < inputs.size(); ++index) {
    Item item = inputs[index];
    if (item.value && isHalf(item.value->dtype())) item.value = widened(n, item.value);
    n.replaceInput(index, item);
  }
  Items results = importWithCounts(op, n);
  for (auto [index, result] : llvm::enumerate(results)) {
    if (!result.value || result.value->dtype() != DType::F32) continue;
    result.value =
        implicitCast(n.b, result.value, isPlain ? types[0] : stated[index].value->dtype());
  }
  return results;
}

}  // namespace ingot::frontend
