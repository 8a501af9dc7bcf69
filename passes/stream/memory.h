// What a stream keeps from one call to the next.
#pragma once

#include <deque>

#include "compiler/ir/builder.h"
#include "compiler/ir/ports.h"

namespace ingot {

// Adds a private state after the graph's other inputs. It needs a next value too.
Value* addState(Graph& graph, std::vector<StatePair>& states, StringRef stem,
                const Tensor& initial);
void setNextState(Value* state, Value* next);

class StreamMemory {
 public:
  // The positions of a value that came before this call's.
  struct History {
    Value* fresh;
    int64_t axis;
    std::optional<double> initial = {};
    // Each stands in as an input of the graph, and starts so many positions before the fresh ones.
    std::vector<std::pair<Value*, int64_t>> windows = {};
  };

  StreamMemory(Graph& graph, std::vector<StatePair>& states) : graph_(graph), states_(states) {}

  Value* keep(const Tensor& initial) { return addState(graph_, states_, "carried", initial); }
  History& addHistory(Value* fresh, int64_t axis) { return histories_.emplace_back(fresh, axis); }
  Value* window(Builder& b, History& history, int64_t back, int64_t count);
  // Along the axis of a tensor of this rank: whether each of the positions from t * step + first
  // on, in call t, is past the stream's start.
  Value* hasBegun(Builder& b, int64_t first, int64_t count, int64_t step, int64_t axis,
                  int64_t rank);
  // Only now is it known how long each history must be.
  void finish();

 private:
  Graph& graph_;
  std::vector<StatePair>& states_;
  std::deque<History> histories_;
  Value* calls_ = nullptr;  // It stops counting at `mostCalls_`.
  int64_t mostCalls_ = 0;
};

}  // namespace ingot
