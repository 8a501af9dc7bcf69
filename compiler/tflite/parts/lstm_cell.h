// One direction of an LSTM, in floats or in integers.
#pragma once

#include "compiler/tflite/parts/steps.h"

namespace ingot::tflite {

// Where the direction's tensors start among the node's inputs. Those that it lacks are past them.
struct LstmInputs {
  static constexpr size_t kNone = 64;
  size_t x = 0, weights = 1, states = 18, norms = 20, secondX = kNone, secondWeights = kNone;
};

// `sequenceOf` gives an input as [steps, batch, size]. The results are those of overSteps.
Exprs lstm(Node& n, const LstmInputs& at, InputAt sequenceOf, bool reverse);

}  // namespace ingot::tflite
