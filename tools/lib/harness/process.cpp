#include "tools/lib/harness/process.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include "compiler/support/interrupts.h"
#include "tools/lib/harness/child.h"

namespace ingot {
namespace {

std::string firstLines(StringRef text) {
  constexpr int kLines = 30;
  llvm::SmallVector<StringRef> lines;
  text.rtrim().split(lines, '\n', kLines);
  if (lines.size() > kLines) lines.back() = "...";
  return join(lines, "\n");
}

}  // namespace

std::vector<std::string> splitWords(StringRef command) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(command, saver, words);
  return {words.begin(), words.end()};
}

std::string findProgram(StringRef name, StringRef hint) {
  if (!name.empty()) {
    const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
    if (path && llvm::sys::fs::can_execute(*path)) return *path;
  }
  throw Error(str("cannot find the program ", quote(name)), hint.str());
}

Workspace::Workspace(StringRef folder, llvm::raw_ostream& log)
    : temporary_(folder.empty()), log_(log) {
  llvm::SmallString<128> path(folder);
  std::error_code failure;
  if (temporary_) failure = llvm::sys::fs::createUniqueDirectory("ingot", path);
  if (!failure) failure = llvm::sys::fs::make_absolute(path);
  require(!failure, "cannot make a folder to build in: ", failure.message());
  folder_ = path.str();
}

Workspace::~Workspace() { remove(); }

void Workspace::remove() const {
  if (!temporary_) return;
  if (const std::error_code failure = llvm::sys::fs::remove_directories(folder_)) {
    log_ << "cannot remove " << folder_ << ": " << failure.message() << '\n';
  }
}

std::string Workspace::path(StringRef name) const { return joinPath(folder_, name); }

void Workspace::write(llvm::ArrayRef<OutputFile> files) const {
  std::vector<OutputFile> placed = files;
  for (OutputFile& file : placed) file.path = path(file.path);
  writeFiles(placed);
}

std::string Workspace::run(StringRef what, llvm::ArrayRef<std::string> command, StringRef input,
                           unsigned timeoutSeconds) const {
  log_ << "run: " << join(command, " ") << '\n';
  const std::string in = scratchPath("stdin"), out = scratchPath("stdout"),
                    errors = scratchPath("stderr");
  writeFile(in, input);
  writeFile(out, "");
  writeFile(errors, "");
  const UninterruptedScope uninterrupted;
  const Ending ending = runChild(command, {in, out, errors}, timeoutSeconds);
  if (ending.interrupt) {
    remove();
    std::raise(ending.interrupt);  // It arrives at the end of the scope.
    return "";
  }
  const auto messages = readFile(errors);
  if (!ending.failure.empty()) {
    throw Error(str(what, " failed: ", ending.failure), firstLines(messages->getBuffer()));
  }
  log_ << messages->getBuffer();
  return readFile(out)->getBuffer().str();
}

}  // namespace ingot
