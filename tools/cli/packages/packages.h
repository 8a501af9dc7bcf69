// What `compile --package` writes in the place of the bare generated files.
#pragma once

#include "codegen/write/generated_code.h"

namespace ingot {

struct Package {
  const char* name;
  // Throws where the options ask for what it cannot hold.
  void (*check)(const CodegenOptions&, const Target&);
  std::vector<OutputFile> (*filesOf)(const GeneratedCode&, const CodegenOptions&);
  const char* target = nullptr;  // Where the user names none.
};

// The first is "none".
ArrayRef<Package> allPackages();

}  // namespace ingot
