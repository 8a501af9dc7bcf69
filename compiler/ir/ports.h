// What a model's inputs and outputs mean from one call to the next.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// An output that is fed back as an input.
struct StatePair {
  std::string output, input;
  std::optional<Tensor> initial = {};  // What a reset gives it, if not zeros.
  bool isOwn = false;                  // The model has it, and no option asked for it.
  bool isPrivate = false;              // Its layout is ingot's, and the header does not give it.
};

struct StreamRequest {
  std::vector<std::pair<std::string, int64_t>> inputs = {};  // Each with its axis.
  std::optional<int64_t> step = {};                          // Of the first one.
};

// An input or an output of which each call has `step` new positions.
struct StreamedPort {
  size_t index;
  int64_t axis, step;
  // Call t has the positions from t * step - delay on. Of the model as it was, those in
  // [firstRight, endRight) are the same.
  int64_t delay = 0, firstRight = 0, endRight = 0;
};

std::optional<StreamedPort> streamedAt(ArrayRef<StreamedPort> ports, size_t index);

struct StreamFacts {
  std::vector<StreamedPort> inputs = {}, outputs = {};
  int64_t warmUp = 0;  // The calls before all outputs are valid.
};

std::vector<std::string> namesOf(ArrayRef<Value*> inputs);
// The count of inputs or outputs if none has the name.
size_t inputNamed(const Graph& graph, StringRef name);
size_t outputNamed(const Graph& graph, StringRef name);

}  // namespace ingot
