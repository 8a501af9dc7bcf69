// What can be said of a value at compile time.
#pragma once

#include "compiler/frontend/walk/scope.h"

namespace ingot::frontend {

// A value that depends on constants and on sizes that depend on data, as a shape does.
struct Bounds {
  Tensor most;               // Each element at its largest.
  std::vector<bool> varies;  // Whether it depends on such a size.

  bool isFixed() const { return !llvm::is_contained(varies, true); }
};
std::optional<Bounds> boundsOf(const Value* value, const Session& session);

std::optional<Tensor> knownValue(const Value* value, Session& session);
// The same, or an Error that says why `what` is not known.
Tensor requireKnown(const Value* value, Session& session, StringRef what);

}  // namespace ingot::frontend
