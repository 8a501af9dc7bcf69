#include "compiler/ir/evaluator.h"

#include <llvm/ADT/DenseMap.h>
#include "compiler/ir/work.h"

namespace ingot {
namespace {

// Folding may add this much to the flash for each op: about what the op's own code would take.
constexpr int64_t kFoldingSlackBytes = 4096;

using Known = llvm::DenseMap<const Value*, Tensor>;

Tensors lookUp(const Known& known, ArrayRef<Value*> values) {
  Tensors tensors;
  for (const Value* value : values) {
    tensors.push_back(value->constant() ? *value->constant() : known.at(value));
  }
  return tensors;
}

void evaluateInto(Known& known, const Op& op) {
  Tensors results = evaluate(op, lookUp(known, op.operands()));
  for (size_t i = 0; i < results.size(); ++i) known[op.result(i)] = std::move(results[i]);
}

// A folded weight keeps the name of its largest source.
std::string foldedName(const Op& op) {
  const Value* largest = nullptr;
  for (const Value* operand : op.operands()) {
    if (!operand->name().empty() && (!largest || operand->elements() > largest->elements())) {
      largest = operand;
    }
  }
  return largest ? largest->name() : "";
}

}  // namespace

Tensors evaluate(const Op& op, ArrayRef<Tensor> operands) {
  spendWork(stepsToEvaluate(op));
  try {
    require(op.def().evaluate != nullptr,
            "it has no reference meaning; only the target can run it");
    return op.def().evaluate(op, operands);
  } catch (const Error& error) {
    if (!op.regions().empty()) throw;
    Problems problems;
    problems.add(op.describe(), error);
    problems.throwIfAny();
    throw;
  }
}

Tensors evaluate(const Graph& graph, ArrayRef<Tensor> inputs) {
  require(inputs.size() == graph.inputs().size(), "the graph takes ",
          counted(static_cast<int64_t>(graph.inputs().size()), "input"), ", not ", inputs.size());
  Known known;
  for (auto [input, tensor] : llvm::zip(graph.inputs(), inputs)) {
    require(input->type() == tensor.type(), "input ", quote(input->name()), " is ", input->type(),
            ", not ", tensor.type());
    known[input] = tensor;
  }
  llvm::DenseMap<const Value*, size_t> usesSeen;
  for (const Op& op : graph.ops()) {
    evaluateInto(known, op);
    for (const Value* operand : op.operands()) {
      if (++usesSeen[operand] == operand->users().size()) known.erase(operand);
    }
  }
  return lookUp(known, graph.outputs());
}

std::optional<Tensor> evaluateConstant(const Value* value) {
  if (value->constant()) return *value->constant();
  // First find the ops, operands before users, so that nothing is computed in vain.
  std::vector<const Op*> order;
  llvm::DenseMap<const Op*, bool> finished;
  std::vector<const Op*> pending{value->producer()};
  while (!pending.empty()) {
    const Op* op = pending.back();
    if (!op || !op->def().evaluate) return std::nullopt;
    const auto [state, isNew] = finished.try_emplace(op, false);
    if (isNew) {
      for (const Value* operand : op->operands()) {
        if (!operand->constant()) pending.push_back(operand->producer());
      }
      continue;
    }
    if (!std::exchange(state->second, true)) order.push_back(op);
    pending.pop_back();
  }
  Known known;
  try {
    for (const Op* op : order) evaluateInto(known, *op);
  } catch (const LimitError&) {
    return std::nullopt;
  }
  return known.at(value);
}

bool worthFolding(const Op& op) {
  if (!op.def().evaluate || !op.def().folds) return false;
  int64_t budget = kFoldingSlackBytes;
  for (const Value* operand : op.operands()) {
    if (!operand->constant()) return false;
    budget += operand->type().bytes();
  }
  for (const Value* result : op.results()) budget -= result->type().bytes();
  return budget >= 0;
}

Values foldToConstants(const Op& op) {
  const Tensors operands = lookUp(Known(), op.operands());
  Tensors results;
  if (llvm::any_of(operands, [](const Tensor& operand) { return operand.isElided(); })) {
    for (const Value* result : op.results()) results.push_back(Tensor::elided(result->type()));
  } else {
    try {
      results = evaluate(op, operands);
    } catch (const Error&) {
      return {};
    }
  }
  Values constants;
  for (Tensor& result : results) {
    constants.push_back(op.graph().addConstant(std::move(result), foldedName(op)));
  }
  return constants;
}

}  // namespace ingot
