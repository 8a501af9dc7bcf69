#include "codegen/layer/offload.h"
#include "codegen/legalize/passes.h"
#include "compiler/ops/extern.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

// The members follow each other, so whatever reads their results comes after the last.
void offload(Graph& graph, ArrayRef<Op*> members) {
  if (members.empty()) return;
  Regions regions;
  Graph& region = *regions.emplace_back(std::make_unique<Graph>());
  Builder b(*members.back());
  b.origins.clear();
  Values operands, results, outputs;
  llvm::DenseMap<Value*, Value*> inside;
  for (Op* op : members) {
    Values arguments;
    for (Value* operand : op->operands()) {
      Value*& known = inside[operand];
      if (!known && !operand->constant()) operands.push_back(operand);
      if (!known)
        known = operand->constant() ? region.addConstant(*operand->constant(), operand->name())
                                    : region.addInput(operand->type());
      arguments.push_back(known);
    }
    Regions own;
    for (const auto& fused : op->regions()) own.push_back(fused->clone());
    Op* copy = region.insert(nullptr, op->def(), arguments, op->attrs(), std::move(own));
    copy->origins = op->origins;
    inside[op->result()] = copy->result();
    mergeOrigins(b.origins, op->origins);
    if (llvm::all_of(op->result()->users(),
                     [&](Op* user) { return llvm::is_contained(members, user); }))
      continue;
    results.push_back(op->result());
    outputs.push_back(copy->result());
  }
  region.setOutputs(outputs);
  const Values made = b.createAll(ops::Offload, operands, {}, std::move(regions));
  for (const auto [old, result] : llvm::zip(results, made)) old->replaceAllUsesWith(result);
  for (Op* op : llvm::reverse(members)) graph.erase(op);
}

}  // namespace

void groupHandOffs(Graph& graph, PassContext& context) {
  const Accelerator& accelerator = context.target.accelerator;
  if (!accelerator.takesGraphs) return;
  OffloadedGraph described(accelerator);
  std::vector<Op*> members;
  for (Op* op : snapshot(graph)) {
    if (!described.add(*op)) {
      offload(graph, std::exchange(members, {}));
      described = OffloadedGraph(accelerator);
      if (!described.add(*op)) continue;
    }
    members.push_back(op);
  }
  offload(graph, members);
  graph.dropUnusedConstants();
}

}  // namespace ingot
