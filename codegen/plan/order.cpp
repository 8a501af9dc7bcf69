#include "codegen/plan/order.h"

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <set>

#include "compiler/ops/movement.h"

namespace ingot {
namespace {

// A beam search: this many partial orders each try this many of their ready ops. A graph with more
// values alive than the last number keeps its order, so that the time stays linear.
constexpr size_t kBeamWidth = 24, kBranches = 6, kMaxAlive = 128;

struct State {
  std::set<int> ready;                      // By position in the graph.
  std::map<const Value*, size_t> usesLeft;  // Of the values that are alive.
  int64_t live = 0, peak = 0;
  int history = -1;
};

class OrderSearch {
 public:
  explicit OrderSearch(const Graph& graph) {
    for (const Op& op : graph.ops()) {
      positions_[&op] = static_cast<int>(ops_.size());
      ops_.push_back(&op);
    }
    for (const Value* input : graph.inputs()) define(start_, input);
    for (const Op* op : ops_) offer(start_, op);
  }

  const std::vector<const Op*>& ownOrder() const { return ops_; }

  // Empty unless it beats the graph's own.
  std::vector<const Op*> betterOrder() {
    State own = start_;
    for (size_t i = 0; i < ops_.size(); ++i) {
      run(own, static_cast<int>(i));
      if (own.usesLeft.size() + own.ready.size() > kMaxAlive) return {};
    }
    std::vector<State> beam{start_};
    for (size_t i = 0; i < ops_.size() && !beam.empty(); ++i) beam = advance(beam, own.peak);
    std::vector<const Op*> order;
    for (int at = beam.empty() ? -1 : beam[0].history; at >= 0; at = history_[at].second) {
      order.push_back(ops_[history_[at].first]);
    }
    return {order.rbegin(), order.rend()};
  }

 private:
  static void define(State& state, const Value* value) {
    if (value->users().empty()) return;
    state.usesLeft[value] = value->users().size();
    state.live += value->type().bytes();
  }

  void offer(State& state, const Op* op) const {
    const auto isThere = [&](const Value* x) {
      return x->constant() || state.usesLeft.contains(x);
    };
    const auto position = positions_.find(op);
    if (position != positions_.end() && llvm::all_of(op->operands(), isThere)) {
      state.ready.insert(position->second);
    }
  }

  void run(State& state, int position) const {
    const Op& op = *ops_[position];
    state.ready.erase(position);
    for (const Value* result : op.results()) define(state, result);
    const int64_t both = state.live;
    for (const Value* operand : op.operands()) {
      if (operand->constant() || --state.usesLeft[operand] > 0) continue;
      state.usesLeft.erase(operand);
      state.live -= operand->type().bytes();
    }
    const bool worksInPlace = op.is(ops::Reshape) || op.is(ops::Concat) || op.isElementwise();
    state.peak = std::max(state.peak, worksInPlace ? state.live : both);
    for (const Value* result : op.results()) {
      for (const Op* user : result->users()) offer(state, user);
    }
  }

  std::vector<State> advance(const std::vector<State>& beam, int64_t peakToBeat) {
    std::vector<std::pair<State, int>> successors;
    for (const State& state : beam) {
      size_t tried = 0;
      for (const int position : state.ready) {
        if (tried++ == kBranches) break;
        State next = state;
        run(next, position);
        if (next.peak < peakToBeat) successors.emplace_back(std::move(next), position);
      }
    }
    llvm::stable_sort(successors, [](const auto& a, const auto& b) {
      return std::pair(a.first.peak, a.first.live) < std::pair(b.first.peak, b.first.live);
    });
    std::vector<State> kept;
    for (auto& [state, position] : successors) {
      // The ready ops tell which have run.
      const auto isTwin = [&](const State& other) { return other.ready == state.ready; };
      if (kept.size() == kBeamWidth || llvm::any_of(kept, isTwin)) continue;
      history_.emplace_back(position, std::exchange(state.history, std::ssize(history_)));
      kept.push_back(std::move(state));
    }
    return kept;
  }

  std::vector<const Op*> ops_;
  llvm::DenseMap<const Op*, int> positions_;
  State start_;
  std::vector<std::pair<int, int>> history_;  // An op, and the entry before it.
};

}  // namespace

std::vector<std::vector<const Op*>> ordersOf(const Graph& graph) {
  OrderSearch search(graph);
  std::vector<std::vector<const Op*>> orders{search.ownOrder()};
  if (std::vector<const Op*> better = search.betterOrder(); !better.empty()) {
    orders.push_back(std::move(better));
  }
  return orders;
}

}  // namespace ingot
