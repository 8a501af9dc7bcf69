#include "compiler/ir/builder.h"

#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"

namespace ingot {

Value* Builder::create(const OpDef& def, ArrayRef<Value*> operands, Attrs attrs) {
  return createAll(def, operands, std::move(attrs)).front();
}

Values Builder::createAll(const OpDef& def, ArrayRef<Value*> operands, Attrs attrs,
                          Regions regions) {
  // An op holds its own copy of the names, which may be long.
  size_t steps = kStepsPerOp + operands.size();
  for (const std::string& name : origins) steps += name.size() / sizeof(int64_t);
  spendWork(steps);
  Op* op = graph_->insert(before_, def, operands, std::move(attrs), std::move(regions));
  op->origins = origins;
  if (folds && worthFolding(*op)) {
    if (Values constants = foldToConstants(*op); !constants.empty()) {
      graph_->erase(op);
      return constants;
    }
  }
  return op->results();
}

Value* Builder::constant(Tensor tensor, std::string name) {
  return graph_->addConstant(std::move(tensor), std::move(name));
}

Value* Builder::scalar(DType dtype, double value) {
  return constant(Tensor::filled({dtype, {}}, value));
}

Value* Builder::indices(ArrayRef<int64_t> values) {
  return constant(Tensor::fromInts({DType::I64, {static_cast<int64_t>(values.size())}}, values));
}

}  // namespace ingot
