#include "compiler/ops/bitcast.h"

namespace ingot {
namespace {

Types inferBitcast(const Op& op) {
  const Value* x = op.operand(0);
  const std::optional<DType> to = parseDType(op.get(attr::to));
  require(to && bytesOf(*to) == bytesOf(x->dtype()), "cannot read ", x->type(), " as ",
          op.get(attr::to));
  return {Type{*to, x->shape()}};
}

Tensors evaluateBitcast(const Op& op, ArrayRef<Tensor> operands) {
  return {Tensor(op.result()->type(), operands[0].bytes().data(),
                 std::make_shared<Tensor>(operands[0]))};
}

}  // namespace

const OpDef ops::Bitcast{.name = "bitcast",
                         .attrs = {{"to", AttrKind::Word}},
                         .axisMap = AxisMap::FirstOperand,
                         .infer = inferBitcast,
                         .evaluate = evaluateBitcast,
                         .steps = [](const Op&) { return 0.0; }};

Value* bitcast(Builder& b, Value* x, DType to) {
  return x->dtype() == to ? x : b.create(ops::Bitcast, x, {{"to", nameOf(to).str()}});
}

}  // namespace ingot
