#include "codegen/write/runtime.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace ingot {
namespace {

// The file that a line of `from` includes, if it is one of the runtime's.
std::optional<std::string> includedBy(StringRef from, StringRef line) {
  if (!line.consume_front("#include \"")) return std::nullopt;
  namespace path = llvm::sys::path;
  llvm::SmallString<64> included = path::parent_path(from, path::Style::posix);
  path::append(included, path::Style::posix, line.split('"').first);
  path::remove_dots(included, /*remove_dot_dot=*/true, path::Style::posix);
  return std::string(included);
}

// "avx2" for isa/avx2/vec.h; empty for a file that serves all instruction sets.
StringRef isaOf(StringRef path) {
  return path.consume_front("isa/") && path.contains('/') ? path.split('/').first : "";
}

class Embedder {
 public:
  Embedder(llvm::raw_ostream& out, const Target& target) : out_(out), target_(target) {}

  void embed(const std::string& path) {
    if (!written_.insert(path).second) return;
    embedDependencies(path);
    out_ << "// ---- runtime/" << path << "\n";
    writeText(path);
  }

 private:
  bool isWanted(StringRef isa) const {
    return isa == "portable" || isa == target_.isa || llvm::is_contained(target_.features, isa);
  }

  // An instruction set's files stand inside an #if, so what they share with others goes first.
  void embedDependencies(const std::string& path) {
    for (const StringRef line : llvm::split(runtimeText(path), '\n')) {
      const std::optional<std::string> included = includedBy(path, line);
      if (!included) continue;
      if (isaOf(*included).empty()) {
        embed(*included);
      } else if (isWanted(isaOf(*included)) && !written_.contains(*included)) {
        embedDependencies(*included);
      }
    }
  }

  void writeText(const std::string& path) {
    bool afterBlank = true;
    for (const StringRef line : llvm::split(runtimeText(path), '\n')) {
      if (const std::optional<std::string> included = includedBy(path, line)) {
        if (isWanted(isaOf(*included)) && written_.insert(*included).second) writeText(*included);
      } else if (line != "#pragma once" && !(line.empty() && afterBlank)) {
        out_ << line << "\n";
        afterBlank = line.empty();
      }
    }
  }

  llvm::raw_ostream& out_;
  const Target& target_;
  std::set<std::string> written_;
};

}  // namespace

StringRef runtimeText(StringRef path) {
  for (const RuntimeFile& file : runtimeFiles()) {
    if (path == file.path) return file.text;
  }
  fail("internal error: the runtime has no ", path);
}

void embedRuntime(llvm::raw_ostream& out, const std::set<std::string>& headers,
                  const Target& target) {
  Embedder embedder(out, target);
  for (const std::string& header : headers) embedder.embed(header);
}

}  // namespace ingot
