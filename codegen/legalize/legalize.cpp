#include "codegen/legalize/legalize.h"

#include <llvm/ADT/DenseMap.h>

#include "codegen/legalize/passes.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/widen.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

void widenTypes(Graph& graph, PassContext& context) {
  forEachGraph(graph, [&](Graph& each) {
    each.eraseDeadCode();
    widenSmallTypes(each, context.packing);
  });
}

// An output may be an input, a constant or another output. The planner makes this reshape free
// where it can, and a copy where it must.
void separateOutputs(Graph& graph, PassContext&) {
  forEachGraph(graph, [](Graph& each) {
    for (size_t i = 0; i < each.outputs().size(); ++i) {
      Value* output = each.outputs()[i];
      // Enlarging again copies only what counts.
      if (const Op* room = output->producer(ops::Enlarge); room && !output->soleUser()) {
        Op* again = each.insert(nullptr, ops::Enlarge, room->operands(), room->attrs());
        again->origins = room->origins;
        output = again->result();
      }
      Op* copy = each.insert(nullptr, ops::Reshape, output, {{"shape", output->shape()}});
      if (output->producer()) copy->origins = output->producer()->origins;
      each.returnOp().setOperand(i, copy->result());
    }
  });
}

}  // namespace

ArrayRef<Pass> legalizingPasses() {
  static const Pass passes[] = {
      {"widen-types", "Compute narrow element types in wider ones", widenTypes},
      {"bound-sizes", "Check open sizes, and lay out each layer for their bounds", boundSizes},
      {"lower", "Rewrite the ops that have no kernel into ops that have one", lowerOps},
      // Before separate-outputs, which the new regions need too.
      {"group-hand-offs", "Join neighbouring layers for an accelerator that takes graphs",
       groupHandOffs},
      {"separate-outputs", "Make each output a value of its own", separateOutputs},
      // After lower, whose rules know no prologues.
      {"fuse-prologues", "Let a convolution look up its own input bytes", fusePrologues},
      {"read-rings", "Let convolutions and pools read a ring where it lies", readRings},
      // After the passes that change movements, which it follows.
      {"place-state", "Turn each next state into updates of the last", placeState},
      // Last, since a constant that is made from another has no encoding.
      {"encode-weights", "Choose how each constant is stored", encodeWeights},
  };
  return passes;
}

// Twice what is ever alive leaves the planner room, and two copies may be alive at once.
int64_t spareBytesUnder(int64_t ramLimit, const Graph& graph) {
  llvm::DenseMap<const Value*, size_t> usesLeft;
  int64_t alive = 0, peak = 0;
  const auto define = [&](const Value* value) {
    usesLeft[value] = value->users().size();
    peak = std::max<int64_t>(peak, alive += value->type().most().bytes());
  };
  llvm::for_each(graph.inputs(), define);
  for (const Op& op : graph.ops()) {
    if (!op.regions().empty() && !op.is(ops::Fused)) return 0;
    llvm::for_each(op.results(), define);
    for (const Value* operand : op.operands()) {
      if (!operand->constant() && --usesLeft[operand] == 0) alive -= operand->type().most().bytes();
    }
  }
  return std::max<int64_t>((ramLimit - 2 * peak) / 2, 0);
}

}  // namespace ingot
