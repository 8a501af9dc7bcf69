// Target files: a built-in target, with limits and an accelerator. See
// docs/reference/target-files.md.
#pragma once

#include "compiler/target/target.h"

namespace ingot {

bool isTargetFile(StringRef name);
// A built-in target or a file, as --target names it. An Error gives the line of each problem.
Target loadTarget(StringRef name);

// A highest rank, as a target file or --max-rank gives it.
int64_t parseMaxRank(StringRef text);

}  // namespace ingot
