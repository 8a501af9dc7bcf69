// The runtime's headers, which the build puts inside the compiler.
#pragma once

#include <set>
#include <string>

#include "compiler/target/target.h"

namespace ingot {

struct RuntimeFile {
  const char* path;  // Under runtime/.
  const char* text;
};
ArrayRef<RuntimeFile> runtimeFiles();
StringRef runtimeText(StringRef path);
// Code that links the runtime builds with any headers of this version.
int runtimeVersion();
const char* ingotVersion();

// Writes these headers and all that they include, each once, leaving out the instruction sets that
// the target does not have, and the headers that are `present`.
void embedRuntime(llvm::raw_ostream& out, const std::set<std::string>& headers,
                  const Target& target, ArrayRef<std::string> present = {});

}  // namespace ingot
