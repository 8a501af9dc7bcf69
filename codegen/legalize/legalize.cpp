#include "codegen/legalize/legalize.h"

#include "codegen/legalize/prologues.h"
#include "codegen/legalize/rules.h"
#include "compiler/ir/work.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/widen.h"

namespace ingot {
namespace {

// The first that applies wins.
constexpr LoweringRule* kRules[] = {
    // clang-format off
    lowerEmpty,
    lowerFused,
    lowerChannelsFirst,
    lowerEmptyInput,
    lowerDoubles,
    lowerIntegerMean,
    lowerNarrowPadding,
    lowerDepthMultiplier,
    lowerGroupNorm,
    lowerScatteredAxes,
    lowerQuantizedOps,
    lowerUncommonWindow,
    lowerUncommonProduct,
    lowerPad,
    lowerRegularGather,
    lowerBlockShuffle,
    // clang-format on
};

Values applyRule(LoweringRule* rule, Builder& b, Op& op, const CodegenOptions& options) {
  Problems problems;
  try {
    return rule(b, op, options);
  } catch (const Error& error) {
    problems.add(op.describe(), error);
  }
  problems.throwIfAny();
  return {};
}

// Gives the op to look at next.
Op* lower(Op* op, const CodegenOptions& options) {
  Graph& graph = op->graph();
  Op* previous = op == &graph.ops().front() ? nullptr : &*std::prev(op->getIterator());
  Builder b(*op);
  for (LoweringRule* rule : kRules) {
    const Values replacements = applyRule(rule, b, *op, options);
    if (replacements.empty()) continue;
    for (auto [result, replacement] : llvm::zip_equal(op->results(), replacements)) {
      result->replaceAllUsesWith(replacement);
    }
    graph.erase(op);
    if (previous) return graph.next(previous);
    return graph.ops().empty() ? &graph.returnOp() : &graph.ops().front();
  }
  if (!op->is(ops::Fused)) {
    for (const auto& region : op->regions()) legalize(*region, options);
  }
  return graph.next(op);
}

// An output may be an input, a constant or another output. The planner makes this reshape free
// where it can, and a copy where it must.
void separateOutputs(Graph& graph) {
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    Value* output = graph.outputs()[i];
    Op* copy = graph.insert(nullptr, ops::Reshape, output, {{"shape", output->shape()}});
    if (output->producer()) copy->origins = output->producer()->origins;
    graph.returnOp().setOperand(i, copy->result());
  }
}

}  // namespace

void legalize(Graph& graph, const CodegenOptions& options) {
  const WorkLimit limit(graph);
  graph.eraseDeadCode();
  widenSmallTypes(graph);
  Op* op = graph.ops().empty() ? &graph.returnOp() : &graph.ops().front();
  while (op != &graph.returnOp()) op = lower(op, options);
  separateOutputs(graph);
  graph.eraseDeadCode();
  fusePrologues(graph, options);
}

}  // namespace ingot
