#include "codegen/plan/plan.h"

#include "codegen/plan/check.h"
#include "codegen/plan/control.h"
#include "codegen/plan/memory.h"
#include "codegen/plan/order.h"
#include "codegen/plan/stages.h"
#include "codegen/plan/views.h"
#include "compiler/ops/control.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/state.h"

namespace ingot {
namespace {

std::vector<Step> stepsOf(const Graph& graph, const Selection& selection,
                          const CodegenOptions& options) {
  std::vector<Step> steps;
  for (const Op& op : graph.ops()) {
    if (isMovement(op)) continue;
    Step step{.layer = Layer(op)};
    step.candidates = selection.lookup(&op);
    if (!step.candidates) step.offer(controlKernels(op, selection, options));
    llvm::append_range(step.reads, op.operands());
    llvm::append_range(step.writes, op.results());
    steps.push_back(std::move(step));
  }
  return steps;
}

// Plans one graph under each order of its ops, with and without joining in place.
class Planner {
 public:
  Planner(const Graph& graph, const Selection& selection, const CodegenOptions& options)
      : options_(options) {
    Plan offered;
    offered.graph = &graph;
    offered.steps = stepsOf(graph, selection, options);
    const bool countsBytes = options.plan.leastRam || options.plan.ramLimit;
    const bool joins = llvm::any_of(graph.ops(), [](const Op& op) { return op.is(ops::Concat); });
    for (const std::vector<const Op*>& order : ordersOf(graph)) {
      assignViews(drafts_.emplace_back(offered), order, options, /*joinsInPlace=*/true);
      if (countsBytes && joins) assignViews(drafts_.emplace_back(offered), order, options, false);
    }
  }

  // The smallest plan, where none is within the limit.
  Plan run(int64_t limit) const {
    if (!options_.plan.leastRam) {
      std::optional<Plan> quick = fastest(/*savesRam=*/false, limit);
      if (!quick) quick = fastest(/*savesRam=*/true, limit);
      // Running by rows may pay, by keeping more in a fast memory.
      for (const int64_t share : {1, 2, 4}) {
        const auto lean =
            fastBytes() ? fastest(/*savesRam=*/true, limit, share * fastBytes()) : std::nullopt;
        if (lean && (!quick || lean->cost < quick->cost)) quick = lean;
      }
      if (quick) return *quick;
    }
    return smallest();
  }

  // The fastest plan, then a few more down to the smallest.
  std::vector<Plan> ladder() const {
    constexpr int kRungs = 4;
    std::vector<Plan> plans{run(INT64_MAX)};
    const auto add = [&](const Plan& plan) {
      if (plan.arenaBytes < plans.back().arenaBytes) plans.push_back(plan);
    };
    const Plan least = smallest();
    const int64_t most = std::min(plans.front().arenaBytes - 1, *options_.plan.ramLimit);
    for (int rung = kRungs; rung > 0; --rung) {
      const int64_t limit = least.arenaBytes + (most - least.arenaBytes) * rung / kRungs;
      if (limit > least.arenaBytes && limit < plans.back().arenaBytes) add(run(limit));
    }
    add(least);
    return plans;
  }

 private:
  Plan finish(const StageChoices& choices, int64_t limit, bool savesRam) const {
    Plan plan = choices.cheapestWithin(limit);
    assignMemory(plan, options_, savesRam);
    return plan;
  }

  int64_t fastBytes() const {
    int64_t bytes = 0;
    for (const Memory& memory : options_.plan.fastMemories) bytes += memory.bytes;
    return bytes;
  }

  std::optional<Plan> fastest(bool savesRam, int64_t limit, int64_t mostLive = INT64_MAX) const {
    std::optional<Plan> best;
    for (const Plan& draft : drafts_) {
      const StageChoices choices(draft, options_, savesRam);
      // Offsets may need more than the live bytes, so a plan that misses asks for fewer of them.
      for (int64_t live = std::min(limit, mostLive - fastBytes()) + fastBytes();
           live >= choices.leastBytes();) {
        Plan plan = finish(choices, live, savesRam);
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
      Plan plan = finish(choices, choices.leastBytes(), /*savesRam=*/true);
      if (!best ||
          std::pair(plan.arenaBytes, plan.cost) < std::pair(best->arenaBytes, best->cost)) {
        best = std::move(plan);
      }
    }
    return *best;
  }

  const CodegenOptions& options_;
  std::vector<Plan> drafts_;
};

[[noreturn]] void refuse(const Plan& plan, int64_t limit) {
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

// A limit is met outside the branches and loops where it can be, and inside them where it must.
Plan planWithin(int64_t limit, const Graph& graph, const Selection& selection,
                CodegenOptions options) {
  Plan plan = Planner(graph, selection, options).run(limit);
  const auto isControl = [](const Op& op) { return op.is(ops::If) || op.is(ops::Loop); };
  if (options.plan.leastRam || llvm::none_of(graph.ops(), isControl)) return plan;
  options.plan.squeezesRegions = true;
  if (plan.arenaBytes > limit) plan = Planner(graph, selection, options).run(limit);
  // Offsets may fall otherwise there, and the least that is stated must be --optimize ram's.
  options.plan.squeezesRegions = false;
  options.plan.leastRam = true;
  return plan.arenaBytes > limit ? Planner(graph, selection, options).run(limit) : plan;
}

}  // namespace

bool Plan::meetsRing(const Step& step) const {
  return llvm::any_of(llvm::concat<const Value* const>(step.reads, step.writes),
                      [&](const Value* value) { return buffers[bufferOf(value)].ringOp; });
}

SmallVector<const Buffer*> Plan::updatedStatesOf(const Step& step) const {
  SmallVector<const Buffer*> found;
  for (const Value* value : step.reads) {
    const Buffer& buffer = buffers[bufferOf(value)];
    const bool isUpdated = buffer.version && !buffer.version->producer(ops::ReadState);
    if (isUpdated && !llvm::is_contained(found, &buffer)) found.push_back(&buffer);
  }
  return found;
}

Plan makeModelPlan(const Graph& graph, const Selection& selection, const CodegenOptions& options) {
  const int64_t limit = options.plan.ramLimit.value_or(INT64_MAX);
  Plan plan = planWithin(limit, graph, selection, options);
  if (plan.arenaBytes > limit) refuse(plan, limit);
  checkPlan(plan);
  return plan;
}

std::vector<Plan> makeRegionPlans(const Graph& graph, const Selection& selection,
                                  const CodegenOptions& options) {
  CodegenOptions own = options;
  if (!options.plan.squeezesRegions) {
    own.plan = {.leastRam = options.plan.leastRam};
    return {makeModelPlan(graph, selection, own)};
  }
  own.plan = {.ramLimit = options.plan.ramLimit, .squeezesRegions = true};
  std::vector<Plan> plans = Planner(graph, selection, own).ladder();
  for (const Plan& plan : plans) checkPlan(plan);
  return plans;
}

}  // namespace ingot
