#include "compiler/frontend/operators/trip_count.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include "compiler/frontend/walk/known.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ops/control.h"
#include "compiler/ops/movement.h"

namespace ingot::frontend {
namespace {

constexpr int64_t kMaxTrips = 100'000;

// The values that must all hold for the condition to.
Values termsOf(Value* condition) {
  llvm::SmallSetVector<Value*, 4> found;
  found.insert(skipReshapes(condition));
  Values terms;
  for (size_t i = 0; i < found.size(); ++i) {
    if (const Op* both = found[i]->producer(ops::And)) {
      for (Value* operand : both->operands()) found.insert(skipReshapes(operand));
    } else {
      terms.push_back(found[i]);
    }
  }
  return terms;
}

// The part of a loop's body that some values depend on, from one iteration to the next.
class Simulation {
 public:
  Simulation(const Op& loop, Session& session) : loop_(loop), session_(session) {}

  // False, with nothing added, if the value depends on data.
  bool add(const Value* value) {
    llvm::SetVector<const Value*> sources;
    sources.insert(value);
    for (size_t i = 0; i < sources.size(); ++i) {
      const Value* source = sources[i];
      if (const Op* op = source->producer()) {
        if (!op->def().evaluate || !op->regions().empty()) return false;
        sources.insert(op->operands().begin(), op->operands().end());
      } else if (!initialize(source)) {
        return false;
      } else if (const Value* next = successorOf(source)) {
        sources.insert(next);
      }
    }
    needed_.insert(sources.begin(), sources.end());
    return true;
  }

  // The number of iterations after which one of the added `terms` fails, or `limit`.
  int64_t run(ArrayRef<Value*> terms, int64_t limit) {
    std::vector<const Op*> steps;
    for (const Op& op : loop_.region().ops()) {
      const auto isNeeded = [&](const Value* result) { return needed_.contains(result); };
      if (llvm::any_of(op.results(), isNeeded)) steps.push_back(&op);
    }
    for (int64_t trip = 0; trip < limit; ++trip) {
      values_[iteration()] = Tensor::fromInts(iteration()->type(), trip);
      for (const Op* op : steps) step(*op);
      const auto holds = [&](const Value* term) { return values_.at(term).intAt(0) != 0; };
      if (!llvm::all_of(terms, holds)) return trip + 1;
      carry();
    }
    return limit;
  }

 private:
  const Value* iteration() const { return loop_.region().inputs().front(); }

  size_t positionOf(const Value* input) const {
    return llvm::find(loop_.region().inputs(), input) - loop_.region().inputs().begin();
  }

  // What a carried input of the body is in the next iteration; null for any other value.
  const Value* successorOf(const Value* value) const {
    if (!llvm::is_contained(inputsOf(loop_).carried, value)) return nullptr;
    return loop_.region().outputs()[positionOf(value)];
  }

  bool initialize(const Value* source) {
    if (source == iteration()) return true;
    // The body's inputs start with the iteration, and the operands with the trips and the
    // condition.
    const std::optional<Tensor> known =
        knownValue(source->constant() ? source : loop_.operand(positionOf(source) + 1), session_);
    if (known) values_[source] = *known;
    return known.has_value();
  }

  void step(const Op& op) {
    Tensors operands;
    for (const Value* operand : op.operands()) operands.push_back(values_.at(operand));
    const Tensors results = evaluate(op, operands);
    for (const auto [index, result] : llvm::enumerate(results)) values_[op.result(index)] = result;
  }

  void carry() {
    std::vector<std::pair<const Value*, Tensor>> next;
    for (const Value* input : inputsOf(loop_).carried) {
      if (needed_.contains(input)) next.emplace_back(input, values_.at(successorOf(input)));
    }
    for (auto& [input, tensor] : next) values_[input] = std::move(tensor);
  }

  const Op& loop_;
  Session& session_;
  llvm::DenseSet<const Value*> needed_;
  llvm::DenseMap<const Value*, Tensor> values_;
};

}  // namespace

std::optional<TripCount> countTrips(const Op& loop, Session& session) {
  const LoopValues operands = operandsOf(loop);
  const std::optional<Tensor> trips = knownValue(operands.trips, session);
  const std::optional<Tensor> starts = knownValue(operands.go, session);
  if (starts && starts->intAt(0) == 0) return TripCount{0, true};
  Simulation simulation(loop, session);
  const Values terms = termsOf(loop.region().outputs().front());
  Values known;
  llvm::copy_if(terms, std::back_inserter(known), [&](Value* x) { return simulation.add(x); });
  if (known.empty()) return std::nullopt;
  const int64_t limit = trips ? std::clamp<int64_t>(trips->intAt(0), 0, kMaxTrips) : kMaxTrips;
  const int64_t most = simulation.run(known, limit);
  if (most == kMaxTrips) return std::nullopt;
  return TripCount{most, trips && starts && known.size() == terms.size()};
}

}  // namespace ingot::frontend
