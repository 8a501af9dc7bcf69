// The tools that build and run programs for a machine with an operating system.
#pragma once

#include "compiler/target/host.h"
#include "tools/lib/harness/machine.h"

namespace ingot {

// The command that compiles and links for the target, with all its flags. Throws if it is missing.
std::vector<std::string> hostedCompilerFor(const Target& target, const BuildOptions& options);
// The words before a program's path; none where this machine runs it itself.
std::vector<std::string> runnerFor(const Target& target, const BuildOptions& options);

}  // namespace ingot
