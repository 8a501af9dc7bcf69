#include "compiler/target/memory.h"

#include <llvm/ADT/StringExtras.h>

#include "compiler/support/error.h"

namespace ingot {

std::vector<Memory> memoriesFor(ArrayRef<Memory> all, bool Memory::* holds) {
  std::vector<Memory> found;
  llvm::copy_if(all, std::back_inserter(found), std::mem_fn(holds));
  llvm::stable_sort(found, [](const Memory& a, const Memory& b) { return a.speed > b.speed; });
  return found;
}

std::string parseSection(StringRef text) {
  const auto isSafe = [](char c) { return llvm::isAlnum(c) || StringRef("._,$-").contains(c); };
  require(!text.empty() && llvm::all_of(text, isSafe), quote(text), " is not a section's name");
  return text.str();
}

}  // namespace ingot
