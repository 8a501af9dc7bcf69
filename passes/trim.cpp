#include "passes/trim.h"

#include <llvm/ADT/DenseMap.h>

#include <numeric>

#include "compiler/ops/macs.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/window.h"
#include "passes/fold.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/positions.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

// One round follows one axis of each slice.
constexpr int kMostRounds = 3;

// With a negative axis, all of a value.
struct Part {
  int64_t axis = -1;
  Positions positions = {};
};

Part both(const Part& a, const Part& b) {
  if (a.axis != b.axis) return {};
  const auto stepOf = [](const Positions& x) { return x.count > 1 ? x.step : 0; };
  const Positions &x = a.positions, &y = b.positions;
  const int64_t step =
      std::max<int64_t>(std::gcd(std::gcd(stepOf(x), stepOf(y)), x.first - y.first), 1);
  const int64_t first = std::min(x.first, y.first);
  return {a.axis, {first, (std::max(x.last(), y.last()) - first) / step + 1, step}};
}

// An op that computes only `made`.
struct Trimmed {
  PositionMap map;
  Positions made, read;
  int64_t before, after;  // How many of `read` are padding.

  Positions inside() const {
    return {read.first + before * read.step, read.count - before - after, read.step};
  }
};

std::optional<Trimmed> trimmed(const Op& op, const Part& wanted) {
  const std::optional<PositionMap> map = PositionMap::of(op, wanted.axis);
  if (!map) return std::nullopt;
  const Positions made = map->computable(wanted.positions), read = map->read(made);
  Trimmed plan{*map, made, read, std::max<int64_t>(divideUp(-read.first, read.step), 0), 0};
  for (const auto [operand, axis] : llvm::zip(op.operands(), map->operandAxes)) {
    if (axis >= 0)
      plan.after = std::max<int64_t>(divideUp(read.last() + 1 - operand->dim(axis), read.step), 0);
  }
  // The padding of anything else would not fold into it again.
  const bool mayPad = map->fill && !op.is(ops::Pool) && !op.is(ops::Stft);
  const bool fits = plan.inside().count > 0 && (mayPad || plan.inside() == read);
  return fits ? std::optional(plan) : std::nullopt;
}

class Trimmer {
 public:
  explicit Trimmer(Graph& graph) : graph_(graph) {}

  bool run() {
    for (const Value* output : graph_.outputs()) want(output, {});
    for (const Op& op : llvm::reverse(graph_.ops())) choose(op);
    if (!savesWork_) return false;
    for (Op* op : snapshot(graph_)) {
      if (const auto plan = plans_.find(op); plan != plans_.end()) rebuild(*op, plan->second);
    }
    graph_.eraseDeadCode();
    return true;
  }

 private:
  void want(const Value* value, const Part& part) {
    const auto [known, isNew] = wanted_.try_emplace(value, part);
    if (!isNew) known->second = both(known->second, part);
  }

  static bool isPartial(const Op& op, const Trimmed& plan) {
    return plan.made.count < op.result()->dim(plan.map.axis);
  }

  std::optional<Trimmed> planFor(const Op& op) const {
    if (op.resultCount() != 1 || op.isOpen() || isWeight(op.result())) return std::nullopt;
    if (const Part part = wanted_.lookup(op.result()); part.axis >= 0) {
      if (const auto plan = trimmed(op, part); plan && isPartial(op, *plan)) return plan;
    }
    for (int64_t axis = 0; op.is(ops::Slice) && axis < op.result()->rank(); ++axis) {
      const int64_t size = op.result()->dim(axis);
      if (size == op.operand(0)->dim(axis)) continue;
      if (const auto plan = trimmed(op, {axis, {0, size}})) return plan;
    }
    return std::nullopt;
  }

  void choose(const Op& op) {
    const std::optional<Trimmed> plan = planFor(op);
    for (const auto [index, operand] : llvm::enumerate(op.operands()))
      want(operand, plan ? Part{plan->map.operandAxes[index], plan->inside()} : Part{});
    if (!plan) return;
    plans_.try_emplace(&op, *plan);
    savesWork_ |= isPartial(op, *plan) && (macsOf(op) != 0 || op.is(ops::Stft));
  }

  Value* cut(Builder& b, Value* x, int64_t axis, const Trimmed& plan) const {
    Positions part = plan.inside();
    if (const auto found = parts_.find(x); found != parts_.end()) {
      const Positions& have = found->second.second;
      part = {(part.first - have.first) / have.step, part.count, part.step / have.step};
      x = found->second.first;
    }
    x = sliceAxis(b, x, axis, part.first, part.count, part.count > 1 ? part.step : 1);
    if (plan.inside() == plan.read) return x;
    Shape before(x->rank(), 0), after = before;
    before[axis] = plan.before, after[axis] = plan.after;
    return pad(b, x, before, after, b.scalar(x->dtype(), *plan.map.fill));
  }

  void rebuild(Op& op, const Trimmed& plan) {
    Builder b(op);
    Values operands(op.operands());
    for (auto [operand, axis] : llvm::zip(operands, plan.map.operandAxes)) {
      if (axis >= 0) operand = cut(b, operand, axis, plan);
    }
    Value* made = plan.map.compute(b, operands, plan.read, plan.made);
    if (isPartial(op, plan)) {
      parts_[op.result()] = {made, plan.made};
    } else {
      op.result()->replaceAllUsesWith(made);
    }
  }

  Graph& graph_;
  llvm::DenseMap<const Value*, Part> wanted_;
  llvm::DenseMap<const Op*, Trimmed> plans_;
  llvm::DenseMap<const Value*, std::pair<Value*, Positions>> parts_;
  bool savesWork_ = false;
};

}  // namespace

void trim(Graph& graph, PassContext& context) {
  for (int round = 0; round < kMostRounds && kSincePacking2.contains(context.packing); ++round) {
    bool changed = false;
    forEachGraph(graph, [&](Graph& each) { changed |= Trimmer(each).run(); });
    if (!changed) return;
    fold(graph, context);
  }
}

}  // namespace ingot
