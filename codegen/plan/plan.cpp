#include "codegen/plan/plan.h"

#include "codegen/plan/memory.h"
#include "codegen/plan/views.h"

namespace ingot {
namespace {

std::string describeTypes(const Op& op) {
  return join(llvm::map_range(op.operands(), [](const Value* value) { return value->type(); }));
}

std::vector<Step> offerKernels(const Graph& graph, const CodegenOptions& options) {
  std::vector<Step> steps;
  Problems problems;
  for (const Op& op : graph.ops()) {
    if (isMovement(op)) continue;
    Step step{.layer = Layer(op)};
    try {
      step.candidates = kernelsFor(step.layer, options);
      require(!step.candidates.empty(), "there is no kernel for ", describeTypes(op));
    } catch (const Error& error) {
      problems.add(op.describe(), error);
    }
    llvm::stable_sort(step.candidates,
                      [](const Kernel& a, const Kernel& b) { return a.cost < b.cost; });
    llvm::append_range(step.reads, op.operands());
    llvm::append_range(step.writes, op.results());
    steps.push_back(std::move(step));
  }
  problems.throwIfAny();
  return steps;
}

}  // namespace

Plan makePlan(const Graph& graph, const CodegenOptions& options) {
  Plan plan;
  plan.graph = &graph;
  plan.steps = offerKernels(graph, options);
  assignViews(plan, options.target);
  for (size_t i = 0; i < plan.steps.size(); ++i) plan.stages.push_back({i, i + 1});
  assignMemory(plan, options);
  return plan;
}

}  // namespace ingot
