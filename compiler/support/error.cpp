#include "compiler/support/error.h"

#include <algorithm>

namespace ingot {

Error::Error(std::string what, std::string hint) : problems_{{std::move(what), std::move(hint)}} {}

Error::Error(std::vector<Problem> problems) : problems_(std::move(problems)) {}

void Problems::add(std::string what, std::string hint) {
  problems_.push_back({std::move(what), std::move(hint)});
}

void Problems::add(StringRef place, const Error& error) {
  const Error placed = error.at(place);
  llvm::append_range(problems_, placed.problems());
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

size_t positionOfName(StringRef name, llvm::ArrayRef<std::string> names, StringRef kind,
                      StringRef option) {
  const auto* found = llvm::find(names, name);
  if (found != names.end()) return found - names.begin();
  const std::string near = suggestion(name, names);
  throw Error(
      str(option, option.empty() ? "" : ": ", "the model has no ", kind, " ", quote(name)),
      near.empty() ? str("the ", kind, "s are ", join(llvm::map_range(names, quote))) : near);
}

Error Error::at(StringRef place) const {
  std::vector<Problem> placed = problems_;
  for (Problem& problem : placed) problem.what = str(place, ": ", problem.what);
  return Error(std::move(placed));
}

Error Error::orElse(StringRef hint) const {
  std::vector<Problem> all = problems_;
  all.front().hint += str(all.front().hint.empty() ? "" : "; or ", hint);
  return Error(std::move(all));
}

}  // namespace ingot
