// Streams a loop over the positions, whose carried values become state.
#include <llvm/ADT/SetVector.h>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/control.h"
#include "compiler/ops/expr.h"
#include "passes/rewrite/match.h"
#include "passes/stream/steps.h"

namespace ingot {
namespace {

bool comesFromState(const Value* value, ArrayRef<StatePair> states) {
  llvm::SetVector<const Value*> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    const Value* x = sources[i];
    if (x->producer())
      sources.insert(x->producer()->operands().begin(), x->producer()->operands().end());
    const auto feeds = [&](const StatePair& pair) { return pair.input == x->name(); };
    if (!x->producer() && !x->constant() && llvm::none_of(states, feeds)) return false;
  }
  return true;
}

// The carried values stay as they are on the positions before the stream's start.
Values build(const Op& op, ArrayRef<bool> isRead, StreamStep::Call& call) {
  LoopValues operands = operandsOf(op);
  operands.trips = operands.go = nullptr;
  Value** window = call.windows.begin();
  for (auto [stack, reads] : llvm::zip(operands.sliced, isRead))
    stack = reads ? *window++ : uniformPart(call.b, stack, 0, call.count);
  if (call.lag > 0)
    operands.sliced.push_back(
        call.memory.hasBegun(call.b, -call.lag, call.count, call.count, 0, 1));
  Values states;
  for (Value*& carried : operands.carried) {
    const std::optional<Tensor> initial = evaluateConstant(carried);
    states.push_back(initial ? carried = call.memory.keep(*initial) : nullptr);
  }
  const auto body = [&](Builder& b, Value* iteration, const LoopValues& in) {
    Values inputs{iteration};
    inputs.append(in.carried);
    inputs.append(in.sliced.begin(), in.sliced.begin() + isRead.size());
    inputs.append(in.shared);
    const Values outputs = inlineGraph(op.region(), inputs, b.graph());
    Iteration made{Values(ArrayRef(outputs).slice(1, in.carried.size())),
                   Values(ArrayRef(outputs).drop_front(1 + in.carried.size()))};
    for (auto [next, last] : llvm::zip(made.carried, in.carried)) {
      if (call.lag > 0) next = Expr(b, in.sliced.back()).select(next, last);
    }
    return made;
  };
  LoopResults results = loop(call.b, operands, call.count, /*reverse=*/false, body);
  for (const auto [state, next] : llvm::zip(states, results.carried)) {
    if (state) setNextState(state, next);
  }
  results.carried.append(results.stacked);
  results.carried.push_back(results.iterations);
  return results.carried;
}

}  // namespace

StreamStep recurrentStep(const Op& loop, AxisOf axisOf, ArrayRef<StatePair> states) {
  const LoopValues operands = operandsOf(loop);
  require(!loop.get(attr::reverse), "it starts at the end of the sequence");
  require(scalarOf(operands.trips) == loop.get(attr::capacity) && scalarOf(operands.go) == 1 &&
              scalarOf(loop.region().outputs()[0]) == 1 &&
              loop.region().inputs()[0]->users().empty(),
          "it counts its steps, and a stream has no last one");
  StreamStep step{
      .axes = Ints(loop.resultCount(), -1), .reads = {}, .kind = StreamStep::Kind::Recurs};
  std::fill(step.axes.begin() + operands.carried.size(), step.axes.end() - 1, 0);
  for (const Value* x : llvm::concat<Value* const>(operands.carried, operands.shared))
    require(!axisOf(x), "each of its steps depends on the whole of the streamed axis");
  for (const Value* carried : operands.carried) {
    if (evaluateConstant(carried)) continue;
    if (!comesFromState(carried, states)) {
      throw Error("it starts from an input, which would start it anew at each call",
                  "feed that input back with --state, or freeze it with --const");
    }
    step.kind = StreamStep::Kind::Continues;
  }
  SmallVector<bool> isRead;
  for (Value* stack : operands.sliced) {
    require(axisOf(stack).value_or(0) == 0, "its steps do not follow the streamed axis");
    if (axisOf(stack)) step.reads.push_back({stack, 0});
    if (!axisOf(stack)) requireUniform(stack, 0);
    isRead.push_back(axisOf(stack).has_value());
  }
  step.build = [&loop, isRead](StreamStep::Call& call) { return build(loop, isRead, call); };
  return step;
}

}  // namespace ingot
