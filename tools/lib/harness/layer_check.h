// Compares each layer of generated code with the reference evaluator, on that layer's own inputs.
#pragma once

#include "tools/lib/harness/driver.h"

namespace ingot {

struct LayerCheck {
  int64_t compared = 0;
  std::optional<Problem> firstFault;
  // What the outputs must be, given the layers' results.
  Tensors outputs;
};

// `graph` is the one that `code` was generated from. The tolerance is for floats.
LayerCheck checkLayers(const Graph& graph, const GeneratedCode& code, const Tensors& inputs,
                       const Outcome& outcome, std::optional<double> tolerance);

}  // namespace ingot
