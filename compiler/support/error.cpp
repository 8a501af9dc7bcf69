#include "compiler/support/error.h"

#include <algorithm>

namespace ingot {

Error::Error(std::string what, std::string hint) : problems_{{std::move(what), std::move(hint)}} {}

Error::Error(std::vector<Problem> problems) : problems_(std::move(problems)) {}

void Problems::add(std::string what, std::string hint) {
  problems_.push_back({std::move(what), std::move(hint)});
}

void Problems::add(StringRef place, const Error& error) {
  for (const Problem& problem : error.problems()) add(str(place, ": ", problem.what), problem.hint);
}

void Problems::throwIfAny() const {
  if (!empty()) throw Error(problems_);
}

std::string suggestion(StringRef given, llvm::ArrayRef<std::string> candidates) {
  const std::string* nearest = nullptr;
  unsigned limit = std::max<unsigned>(2, given.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const unsigned distance = given.edit_distance_insensitive(candidate, true, limit);
    if (distance < limit) {
      limit = distance;
      nearest = &candidate;
      if (distance == 0) break;
    }
  }
  return nearest ? str("did you mean ", quote(*nearest), "?") : "";
}

}  // namespace ingot
