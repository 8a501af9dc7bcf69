// All that a tuning measured, for scripts.
#pragma once

#include "tools/lib/tuning/tune.h"

namespace ingot {

// JSON. docs/guides/tuning.md gives the format.
void writeTimings(llvm::raw_ostream& out, const Tuning& tuning, const Target& target);

}  // namespace ingot
