// Outputs that are fed back as inputs, and so leave the parameter list for a block of their own.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

struct StatePair {
  std::string output, input;
};

struct StateSlot {
  size_t input, output;  // Positions among the graph's.
  int64_t offset;
};

struct State {
  std::vector<StateSlot> slots;
  int64_t bytes = 0;

  // Null for an input or an output that stays a parameter.
  const StateSlot* ofInput(size_t index) const;
  const StateSlot* ofOutput(size_t index) const;
};

// Throws one Error with all that is wrong with the pairs.
State layOutState(const Graph& graph, ArrayRef<StatePair> pairs, int64_t alignment);

}  // namespace ingot
