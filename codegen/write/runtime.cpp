#include "codegen/write/runtime.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace ingot {
namespace {

namespace path = llvm::sys::path;

bool isOfOneInstructionSet(StringRef file) {
  return file.consume_front("isa/") && file.contains('/');
}

// A dispatching header of runtime/isa has this in the #if that chooses the planned folder's file.
constexpr StringRef kPlannedTest = " && __has_include(INGOT_PLANNED(";

class Embedder {
 public:
  Embedder(llvm::raw_ostream& out, const Target& target, ArrayRef<std::string> present)
      : out_(out), folder_(target.isa.folder), written_(present.begin(), present.end()) {}

  void embed(const std::string& file) {
    if (!written_.insert(file).second) return;
    embedDependencies(file);
    out_ << "// ---- runtime/" << file << "\n";
    writeText(file);
  }

 private:
  // The planned folder's file that the line names, if there is one.
  std::optional<std::string> plannedIn(StringRef line) const {
    std::string file =
        str("isa/", folder_, "/", line.split("INGOT_PLANNED(").second.split(')').first);
    const auto isIt = [&](const RuntimeFile& known) { return file == known.path; };
    if (folder_ == InstructionSet().folder || llvm::none_of(runtimeFiles(), isIt))
      return std::nullopt;
    return file;
  }

  // The file that a line of `from` includes, if it is one of the runtime's.
  std::optional<std::string> includedBy(StringRef from, StringRef line) const {
    if (line.starts_with("#include INGOT_PLANNED(")) return plannedIn(line);
    if (!line.consume_front("#include \"")) return std::nullopt;
    llvm::SmallString<64> included = path::parent_path(from, path::Style::posix);
    path::append(included, path::Style::posix, line.split('"').first);
    path::remove_dots(included, /*remove_dot_dot=*/true, path::Style::posix);
    return std::string(included);
  }

  // An instruction set's files stand inside an #if, so what they share with others goes first.
  void embedDependencies(const std::string& file) {
    for (const StringRef line : llvm::split(runtimeText(file), '\n')) {
      const std::optional<std::string> included = includedBy(file, line);
      if (included)
        isOfOneInstructionSet(*included) ? embedDependencies(*included) : embed(*included);
    }
  }

  void writeText(const std::string& file) {
    bool afterBlank = true, onlyPortable = false;
    for (StringRef line : llvm::split(runtimeText(file), '\n')) {
      if (line.contains(kPlannedTest)) {
        onlyPortable = !plannedIn(line);
        line = line.split(kPlannedTest).first;
      }
      if (const std::optional<std::string> included = includedBy(file, line)) {
        if (written_.insert(*included).second) writeText(*included);
      } else if (!onlyPortable && line != "#pragma once" && !(line.empty() && afterBlank)) {
        out_ << line << "\n";
        afterBlank = line.empty();
      }
    }
  }

  llvm::raw_ostream& out_;
  std::string folder_;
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
                  const Target& target, ArrayRef<std::string> present) {
  Embedder embedder(out, target, present);
  for (const std::string& header : headers) embedder.embed(header);
}

}  // namespace ingot
