// Works out how often a loop runs from its condition, as in `i + 1 < n`.
#pragma once

#include "compiler/frontend/walk/scope.h"

namespace ingot::frontend {

struct TripCount {
  int64_t most;
  bool isExact;  // Otherwise data may end the loop sooner.
};

// Runs the parts of the condition that depend on no data. Nothing if they do not end the loop.
std::optional<TripCount> countTrips(const Op& loop, Session& session);

}  // namespace ingot::frontend
