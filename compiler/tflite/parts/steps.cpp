#include "compiler/tflite/parts/steps.h"

#include "compiler/ops/control.h"

namespace ingot::tflite {

Exprs overSteps(Node& n, const Exprs& sequences, const Exprs& states, bool reverse, Step step) {
  LoopValues operands{{states.begin(), states.end()}, {sequences.begin(), sequences.end()}};
  // Quantized weights go in as they are, so that the product beside them can keep them so.
  const auto dequantizerOf = [&](size_t index) {
    const Op* op = n.input(index)->producer();
    return op && op->is(ops::Dequantize) && op->operand(0)->constant() ? op : nullptr;
  };
  std::vector<size_t> positions;
  for (size_t i = 0; i < n.inputCount(); ++i) {
    positions.push_back(operands.shared.size());
    if (!n.has(i)) continue;
    const Op* op = dequantizerOf(i);
    llvm::append_range(operands.shared, op ? Values(op->operands()) : Values{n.input(i)});
  }
  const auto body = [&](Builder& b, Value*, const LoopValues& in) {
    const auto inside = [&](const Values& values) {
      return Exprs(llvm::map_range(values, [&](Value* value) { return Expr(b, value); }));
    };
    const Exprs next = step(inside(in.sliced), inside(in.carried), [&](size_t index) {
      if (!n.has(index)) return Expr(b, nullptr);
      const ArrayRef<Value*> own = ArrayRef(in.shared).drop_front(positions[index]);
      return Expr(b, dequantizerOf(index) ? b.create(ops::Dequantize, own.take_front(3)) : own[0]);
    });
    for (const auto [now, before] : llvm::zip(next, states))
      require(now->type() == before->type(), "its state is ", before->type(), ", not ",
              now->type());
    return Iteration{{next.begin(), next.end()}, {next[0]}};
  };
  const LoopResults results = loop(n.b, operands, sequences[0]->dim(0), reverse, body);
  Exprs outputs = {n.expr(results.stacked[0])};
  for (Value* state : results.carried) outputs.push_back(n.expr(state));
  return outputs;
}

Expr timesRows(Expr x, Expr weights) {
  require(weights->rank() == 2, "its weights ", weights->type(), " are no matrix");
  return times(x, settled(permuted(weights, {1, 0}), weights));
}

}  // namespace ingot::tflite
