#include "passes/stream/memory.h"

#include "compiler/ops/control.h"
#include "compiler/ops/expr.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/random.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

std::string nextNameOf(StringRef state) { return str(state, ".next"); }

}  // namespace

Value* addState(Graph& graph, std::vector<StatePair>& states, StringRef stem,
                const Tensor& initial) {
  std::string name;
  for (size_t number = states.size();; ++number) {
    name = str(stem, ".", number);
    if (inputNamed(graph, name) == graph.inputs().size() &&
        outputNamed(graph, nextNameOf(name)) == graph.outputs().size())
      break;
  }
  states.push_back({nextNameOf(name), name, initial, /*isOwn=*/true, /*isPrivate=*/true});
  const Value* seed = seedInputOf(graph);
  return graph.insertInput(graph.inputs().size() - (seed ? 1 : 0), initial.type(), name);
}

void setNextState(Value* state, Value* next) {
  Graph& graph = state->graph();
  Values outputs(graph.outputs());
  std::vector<std::string> names = graph.outputNames();
  const auto counts = std::ssize(outputCountsOf(graph));
  outputs.insert(outputs.end() - counts, next);
  names.insert(names.end() - counts, nextNameOf(state->name()));
  graph.setOutputs(outputs, std::move(names));
}

Value* StreamMemory::window(Builder& b, History& history, int64_t back, int64_t count) {
  if (back <= 0) return sliceAxis(b, history.fresh, history.axis, -back, count);
  Type type = history.fresh->type();
  type.shape[history.axis] = count;
  return history.windows.emplace_back(graph_.insertInput(0, type), back).first;
}

Value* StreamMemory::hasBegun(Builder& b, int64_t first, int64_t count, int64_t step, int64_t axis,
                              int64_t rank) {
  if (!calls_) calls_ = addState(graph_, states_, "calls", Tensor::filled({DType::I32, {}}, 0));
  Ints firstCalls;
  for (int64_t i = 0; i < count; ++i)
    firstCalls.push_back(std::max<int64_t>(divideUp(-(first + i), step), 0));
  mostCalls_ = std::max(mostCalls_, firstCalls.front());
  Shape shape(rank, 1);
  shape[axis] = count;
  return Expr(b, b.constant(Tensor::fromInts({DType::I32, shape}, firstCalls))) <= calls_;
}

void StreamMemory::finish() {
  for (const History& history : histories_) {
    if (history.windows.empty()) continue;
    const int64_t axis = history.axis, step = history.fresh->dim(axis);
    const int64_t length = *llvm::max_element(llvm::make_second_range(history.windows));
    Type type = history.fresh->type();
    type.shape[axis] = length;
    Value* state =
        addState(graph_, states_, "history", Tensor::filled(type, history.initial.value_or(0)));
    Builder b = builderAfter(history.fresh);
    Value* joined = concat(b, {state, history.fresh}, axis);
    setNextState(state, sliceAxis(b, joined, axis, step, length));
    for (const auto& [window, back] : history.windows) {
      window->replaceAllUsesWith(sliceAxis(b, joined, axis, length - back, window->dim(axis)));
      graph_.eraseInput(window);
    }
  }
  if (!calls_) return;
  Builder b(graph_);
  b.origins = {calls_->name()};
  const Expr calls(b, calls_);
  setNextState(calls_, calls.min(calls.like(static_cast<double>(mostCalls_ - 1))) + 1);
}

}  // namespace ingot
