// Decides which ops run on a call's new positions, and which on the latest window.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "passes/stream/tracks.h"

namespace ingot {

struct StreamSchedule {
  StreamSchedule(const Graph& graph, ArrayRef<StreamedPort> inputs, ArrayRef<StatePair> states,
                 std::optional<int64_t> step);

  // The positions of the operand that an op on the window needs.
  static Positions neededBy(const Op& op, const Value* operand, const Track& track);
  // Whether the stream has those positions of the latest window.
  bool streams(const Value* value, Positions positions) const;

  int64_t length;      // Of the window, in the first input's positions.
  int64_t origin = 0;  // What makes a window start at a multiple of every stride.
  int64_t leastStep = 1;
  Tracks tracks;
  llvm::DenseSet<const Op*> onStream, onWindow;
  const Op* edge = nullptr;  // Whose padding or start keeps work on the window, if any.

 private:
  void decide(const Graph& graph, ArrayRef<StatePair> states);
  void wantStream(const Value* value);
  void wantWindow(const Value* value, Positions positions);

  std::optional<int64_t> step_;
  bool knowsOrigin_ = false, hasWindowOutputs_ = false, hasStreamOutputs_ = false;
};

}  // namespace ingot
