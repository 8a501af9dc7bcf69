#include "tools/cli/depfile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace ingot {
namespace {

std::string escaped(StringRef path) {
  // Make and Ninja agree on no escape for these, and Make would read most of them as syntax.
  const bool unwritable = llvm::any_of(path, [](char c) {
    return (llvm::isASCII(c) && !llvm::isPrint(c)) || StringRef(";|*?\\").contains(c);
  });
  if (unwritable) {
    throw Error(str("a depfile cannot name ", quote(path)),
                "rename it without control characters or any of ; | * ? \\");
  }
  std::string text;
  for (const char c : path) {
    if (StringRef(" #:").contains(c)) text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::string makefileRule(llvm::ArrayRef<std::string> outputs, llvm::ArrayRef<std::string> inputs) {
  return str(join(llvm::map_range(outputs, escaped), " "), ": ",
             join(llvm::map_range(inputs, escaped), " \\\n  "), "\n");
}

}  // namespace ingot
