// The memories of a machine that has several.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/type.h"

namespace ingot {

struct Memory {
  std::string name;  // In lower case, and fit for an identifier.
  int64_t bytes = INT64_MAX;
  double speed = 1;          // Beside the others'.
  std::string section = "";  // For its weights; empty for the compiler's own choice.
  bool holdsTensors = false, holdsWeights = false;
};

// Fastest first.
std::vector<Memory> memoriesFor(ArrayRef<Memory> all, bool Memory::* holds);

std::string parseSection(StringRef text);

}  // namespace ingot
