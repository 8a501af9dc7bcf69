// Follows the streamed axis through a graph.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "passes/stream/steps.h"

namespace ingot {

// What is known of a value that depends on a streamed input.
struct Track {
  int64_t axis = -1;
  // Why it cannot be computed a few positions at a time. The rest holds only without one.
  std::optional<Problem> obstacle = {};
  bool isCarried = false;  // It has no axis, and each call computes it from what a loop leaves.

  // It has so many positions for `per` of the first input's.
  int64_t rate = 1, per = 1;
  int64_t leastStep = 1;  // That gives it, and all before it, a whole number of them.
  // With n positions a call, call t gives those from t * n - lag on. A negative lag comes from
  // padding, which is `preface` if that is a number.
  int64_t lag = 0;
  std::optional<double> preface = {};
  // Earlier positions differ from the whole model's, since no number stands for a node's padding.
  int64_t firstRight = 0;
  const Op* wrongStart = nullptr;
  // These positions are the same wherever a window starts and ends. `edge` makes others differ.
  int64_t innerBegin = 0, innerEnd = 0;
  const Op* edge = nullptr;

  bool flows() const { return axis >= 0 && !obstacle; }
  int64_t scaled(int64_t inputPositions) const { return inputPositions * rate / per; }
};

class Tracks {
 public:
  // The inputs have the lag `origin`, counted in the first one's positions.
  Tracks(const Graph& graph, ArrayRef<StreamedPort> inputs, ArrayRef<StatePair> states,
         int64_t origin);

  // Null for a value that does not depend on the stream.
  const Track* of(const Value* value) const;
  // Null for an op with an obstacle.
  const StreamStep* stepOf(const Op& op) const;

 private:
  void follow(const Op& op);
  StreamStep makeStep(const Op& op) const;
  Track after(const Op& op, const StreamStep& step) const;
  void block(const Op& op, const Problem& obstacle);

  ArrayRef<StatePair> states_;
  llvm::DenseMap<const Value*, Track> tracks_;
  llvm::DenseMap<const Op*, StreamStep> steps_;
};

}  // namespace ingot
