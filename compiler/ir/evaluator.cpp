#include "compiler/ir/evaluator.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/ir/size_values.h"
#include "compiler/ir/work.h"

namespace ingot {
namespace {

// Folding may add this much to the flash for each op: about what the op's own code would take.
constexpr int64_t kFoldingSlackBytes = 4096;

using Known = llvm::DenseMap<const Value*, Tensor>;

// Those of the outermost graph that is being evaluated. Its regions see them too.
thread_local SizeValues* sizes = nullptr;

// The reference meanings know only fixed sizes, so they get a copy of the op with this run's.
Tensors evaluateOpen(const Op& op, ArrayRef<Tensor> operands) {
  if (!sizes) throw OpenSizeError("its sizes are not known yet");
  if (const Symbol* symbol = op.definedSymbol()) {
    sizes->set(*symbol, operands[0].intAt(0));
    return operands.vec();
  }
  for (const Extent condition : conditionsIn([&] { op.inferTypes(); })) {
    require(sizes->of(condition) >= 0, "its sizes do not fit: ", condition, " is negative");
  }
  Graph fixed;
  Values inputs;
  for (const auto [value, tensor] : llvm::zip(op.operands(), operands)) {
    inputs.push_back(value->constant() ? value : fixed.addInput(tensor.type()));
  }
  const Op& copy = *fixed.insert(nullptr, op.def(), inputs, sizes->of(op.attrs()));
  spendWork(stepsToEvaluate(copy));
  return op.def().evaluate(copy, operands);
}

Tensors lookUp(const Known& known, ArrayRef<Value*> values) {
  Tensors tensors;
  for (const Value* value : values) {
    tensors.push_back(value->constant() ? *value->constant() : known.at(value));
  }
  return tensors;
}

void evaluateInto(Known& known, const Op& op, Review review = nullptr) {
  Tensors results = evaluate(op, lookUp(known, op.operands()));
  if (review) review(op, results);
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
  const bool isOpen = op.isOpen();
  if (!isOpen) spendWork(stepsToEvaluate(op));
  try {
    require(op.def().evaluate != nullptr,
            "it has no reference meaning; only the target can run it");
    return isOpen && op.regions().empty() ? evaluateOpen(op, operands)
                                          : op.def().evaluate(op, operands);
  } catch (const Error& error) {
    if (!op.regions().empty()) throw;
    Problems problems;
    problems.add(op.describe(), error);
    problems.throwIfAny();
    throw;
  }
}

Tensors evaluate(const Graph& graph, ArrayRef<Tensor> inputs, Review review) {
  require(inputs.size() == graph.inputs().size(), "the graph takes ",
          counted(static_cast<int64_t>(graph.inputs().size()), "input"), ", not ", inputs.size());
  SizeValues own;
  const llvm::SaveAndRestore scope(sizes, sizes ? sizes : &own);
  sizes->bind(graph, llvm::map_to_vector(inputs, std::mem_fn(&Tensor::type)));
  Known known;
  for (auto [input, tensor] : llvm::zip(graph.inputs(), inputs)) known[input] = tensor;
  llvm::DenseMap<const Value*, size_t> usesSeen;
  for (const Op& op : graph.ops()) {
    evaluateInto(known, op, review);
    for (const Value* operand : op.operands()) {
      if (++usesSeen[operand] == operand->users().size()) known.erase(operand);
    }
  }
  return lookUp(known, graph.outputs());
}

Type typeInThisRun(const Type& type) { return sizes ? sizes->of(type) : type; }

// Nothing if it depends on more than constants.
static std::optional<Tensor> fromConstants(const Value* value) {
  if (value->constant()) return *value->constant();
  // First find the ops, operands before users, so that nothing is computed in vain.
  std::vector<const Op*> order;
  llvm::DenseMap<const Op*, bool> finished;
  std::vector<const Op*> pending{value->producer()};
  while (!pending.empty()) {
    const Op* op = pending.back();
    if (!op || !op->def().evaluate || op->isOpen()) return std::nullopt;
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
  for (const Op* op : order) evaluateInto(known, *op);
  return known.at(value);
}

std::optional<Tensor> evaluateConstant(const Value* value) {
  try {
    return fromConstants(value);
  } catch (const LimitError&) {
    return std::nullopt;
  }
}

Tensor requiredConstant(const Value* value) {
  const std::optional<Tensor> data = fromConstants(value);
  require(data.has_value(), "internal error: a value of ", value->type(), " is no constant");
  return *data;
}

bool worthFolding(const Op& op) {
  if (!op.def().evaluate || !op.def().folds || op.isOpen()) return false;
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
