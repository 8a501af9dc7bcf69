// Outputs that are fed back as inputs, and so leave the parameter list for a block of their own.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "compiler/ir/ports.h"

namespace ingot {

struct StateSlot {
  size_t input, output;  // Positions among the graph's.
  int64_t offset;
  Tensor initial;  // Of no use where it grows.
  Type room;       // It lies at the start of such a tensor.
  bool grows = false, isRing = false, isPrivate = false;
};

struct State {
  std::vector<StateSlot> slots;
  int64_t bytes = 0, resetBytes = 0;  // The slots that grow lie after the others.
  // The dimensions along which it grows, each with its size after a run.
  llvm::MapVector<const Symbol*, Extent> growth;
  Shape conditions;  // Extents that must not be negative, for the outputs to fit.
  // The input that is the seed of the model's random numbers. It has a member of its own.
  std::optional<size_t> seed;

  std::optional<size_t> byRows;  // The input that the context's read_row gives.

  // Whether the context has it.
  bool holdsInput(size_t index) const { return index == seed || index == byRows || ofInput(index); }
  // Null for an input or an output that stays a parameter.
  const StateSlot* ofInput(size_t index) const;
  const StateSlot* ofOutput(size_t index) const;
};

// Throws one Error with all that is wrong with the pairs.
State layOutState(const Graph& graph, ArrayRef<StatePair> pairs, int64_t alignment);

}  // namespace ingot
