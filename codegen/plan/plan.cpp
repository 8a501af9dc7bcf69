#include "codegen/plan/plan.h"

#include "codegen/plan/check.h"
#include "codegen/plan/memory.h"
#include "codegen/plan/order.h"
#include "codegen/plan/stages.h"
#include "codegen/plan/views.h"
#include "compiler/ops/movement.h"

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

// Plans one graph under each order of its ops, with and without joining in place.
class Planner {
 public:
  Planner(const Graph& graph, const CodegenOptions& options) : options_(options) {
    Plan offered;
    offered.graph = &graph;
    offered.steps = offerKernels(graph, options);
    const bool countsBytes = options.plan.leastRam || options.plan.ramLimit;
    const bool joins = llvm::any_of(graph.ops(), [](const Op& op) { return op.is(ops::Concat); });
    for (const std::vector<const Op*>& order : ordersOf(graph)) {
      assignViews(drafts_.emplace_back(offered), order, options, /*joinsInPlace=*/true);
      if (countsBytes && joins) assignViews(drafts_.emplace_back(offered), order, options, false);
    }
  }

  Plan run() {
    const PlanOptions& goal = options_.plan;
    const int64_t limit = goal.ramLimit.value_or(INT64_MAX);
    if (!goal.leastRam) {
      std::optional<Plan> quick = fastest(/*savesRam=*/false, limit);
      if (!quick) quick = fastest(/*savesRam=*/true, limit);
      if (quick) return *quick;
    }
    Plan plan = smallest();
    if (plan.arenaBytes > limit) refuse(plan, limit);
    return plan;
  }

 private:
  Plan finish(const StageChoices& choices, int64_t limit) const {
    Plan plan = choices.cheapestWithin(limit);
    assignMemory(plan, options_);
    return plan;
  }

  std::optional<Plan> fastest(bool savesRam, int64_t limit) const {
    std::optional<Plan> best;
    for (const Plan& draft : drafts_) {
      const StageChoices choices(draft, options_, savesRam);
      // Offsets may need more than the live bytes, so a plan that misses asks for fewer of them.
      for (int64_t live = limit; live >= choices.leastBytes();) {
        Plan plan = finish(choices, live);
        live = plan.peakBytes() - 1;
        if (plan.arenaBytes > limit) continue;
        if (!best || isFaster(plan, *best)) best = std::move(plan);
        break;
      }
    }
    return best;
  }

  // Costs are estimates: within a percent, the smaller plan wins.
  static bool isFaster(const Plan& a, const Plan& b) {
    return a.cost < b.cost * (a.arenaBytes < b.arenaBytes ? 1.01 : 0.99);
  }

  Plan smallest() const {
    std::optional<Plan> best;
    for (const Plan& draft : drafts_) {
      const StageChoices choices(draft, options_, /*savesRam=*/true);
      Plan plan = finish(choices, choices.leastBytes());
      if (!best ||
          std::pair(plan.arenaBytes, plan.cost) < std::pair(best->arenaBytes, best->cost)) {
        best = std::move(plan);
      }
    }
    return *best;
  }

  [[noreturn]] static void refuse(const Plan& plan, int64_t limit) {
    std::vector<std::string> layers;
    if (!plan.stages.empty()) {
      const Stage& peak = plan.stages[llvm::max_element(plan.liveBytes) - plan.liveBytes.begin()];
      for (size_t i = peak.begin; i < peak.end; ++i)
        layers.push_back(plan.steps[i].layer.op->describe());
    }
    throw Error(str("no plan fits in ", withCommas(limit), " bytes: the smallest arena is ",
                    withCommas(plan.arenaBytes), " bytes",
                    layers.empty() ? "" : ", with its peak at ", join(layers)),
                str("use --ram-limit ", plan.arenaBytes, ", or make the tensors there smaller"));
  }

  const CodegenOptions& options_;
  std::vector<Plan> drafts_;
};

}  // namespace

Plan makeModelPlan(const Graph& graph, const CodegenOptions& options) {
  Plan plan = Planner(graph, options).run();
  checkPlan(plan);
  return plan;
}

Plan makeRegionPlan(const Graph& graph, const CodegenOptions& options) {
  CodegenOptions own = options;
  own.inRegion = true;
  own.plan = {.leastRam = options.plan.leastRam};
  return makeModelPlan(graph, own);
}

}  // namespace ingot
