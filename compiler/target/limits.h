// What a target forbids.
#pragma once

#include <vector>

#include "compiler/ir/type.h"

namespace ingot {

class Graph;

struct Limits {
  // These two are for the inputs, the outputs and the tensors between layers.
  int64_t maxRank = kMaxRank;
  std::vector<DType> types = {};  // Empty allows all.
  // Bytes of the arena, and of the weights.
  std::optional<int64_t> ram = {}, flash = {};
};

// Throws one Error that names every node whose tensors break a limit.
void checkTensors(const Graph& graph, const Limits& limits);

}  // namespace ingot
