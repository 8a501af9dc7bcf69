#include "codegen/legalize/passes.h"
#include "codegen/legalize/rules.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

constexpr LoweringRule* kRules[] = {
    // clang-format off
    lowerEmptyRoom,
    lowerEmpty,
    lowerFused,
    lowerChannelsFirst,
    lowerEmptyInput,
    lowerDoubles,
    lowerMean,
    lowerQuantizedPlanes,
    lowerNarrowPadding,
    lowerDepthMultiplier,
    lowerGroupNorm,
    lowerScatteredAxes,
    lowerQuantizedOps,
    decomposeWindow,
    decomposeProduct,
    lowerPad,
    lowerRegularGather,
    lowerBlockShuffle,
    // clang-format on
};

}  // namespace

bool applyRule(LoweringRule* rule, Op& op, const PassContext& context) {
  Problems problems;
  try {
    Builder b(op);
    const Values replacements = rule(b, op, context);
    if (replacements.empty()) return false;
    for (auto [result, replacement] : llvm::zip_equal(op.results(), replacements)) {
      // Open sizes that are equal only by a condition may have come out in another spelling.
      result->replaceAllUsesWith(reshape(b, replacement, result->shape()));
    }
  } catch (const Error& error) {
    problems.add(op.describe(), error);
  }
  problems.throwIfAny();
  op.graph().erase(&op);
  return true;
}

bool applyRules(Graph& graph, ArrayRef<LoweringRule*> rules, const PassContext& context,
                llvm::function_ref<bool(const Op&)> picks) {
  graph.eraseDeadCode();
  bool changed = false;
  for (Op* done = nullptr;;) {
    Op* op = done                  ? graph.next(done)
             : graph.ops().empty() ? &graph.returnOp()
                                   : &graph.ops().front();
    if (op == &graph.returnOp()) break;
    const auto applies = [&](LoweringRule* rule) { return applyRule(rule, *op, context); };
    if (picks(*op) && llvm::any_of(rules, applies)) {
      changed = true;
    } else {
      done = op;
    }
  }
  graph.eraseDeadCode();
  return changed;
}

// What bound-sizes has left open has a kernel, unless for its epilogue.
void lowerOps(Graph& graph, PassContext& context) {
  forEachGraph(graph, [&](Graph& each) {
    applyRules(each, kRules, context,
               [](const Op& op) { return !op.isOpen() || op.is(ops::Fused); });
  });
}

}  // namespace ingot
