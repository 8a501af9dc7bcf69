// The passes, in their order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/ir/packing.h"
#include "compiler/ir/ports.h"
#include "compiler/target/target.h"

namespace ingot {

struct PassContext {
  const Target& target;
  Remarks& remarks;
  Packing packing = kNewestPacking;
  // The layers must then be the same whatever the model's scales and weights are.
  bool storesScales = false;
  // For legalizing: whether f16 may store weights, and the largest copy that may be made for speed.
  bool halfWeights = true;
  int64_t spareBytes = INT64_MAX;
  // Passes may add states, and change the layout of those that are the model's own or opaque.
  std::vector<StatePair> states = {};
  bool opaqueState = false;
  StreamRequest stream = {};
  StreamFacts streamed = {};
};

struct Pass {
  const char* name;
  const char* summary;
  void (*run)(Graph& graph, PassContext& context);
};

ArrayRef<Pass> allPasses();
// An unknown name is an Error.
const Pass& findPass(StringRef name, ArrayRef<const Pass*> among);

struct PassObserver {
  std::function<void(StringRef activity)> starting = {};
  std::function<void(const Pass&, const Graph&, Remarks&)> finished = {};
};

// Verifies the graph afterwards.
void runPass(Graph& graph, const Pass& pass, PassContext& context,
             const PassObserver& observer = {});
// The passes up to `last` and with it, but for the disabled ones.
void runPassesThrough(Graph& graph, StringRef last, PassContext& context,
                      ArrayRef<std::string> disabled = {});

}  // namespace ingot
