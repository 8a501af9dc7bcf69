// Running other programs. No shell is involved, so no name or path needs quoting.
#pragma once

#include "compiler/support/files.h"

namespace ingot {

// Splits a command at blanks, obeying quotes and backslashes. Nothing is expanded.
std::vector<std::string> splitWords(StringRef command);

// The path of a program on the PATH; otherwise an Error with this hint.
std::string findProgram(StringRef name, StringRef hint);

// A folder to build and run in.
class Workspace {
 public:
  // With no folder it makes a temporary one, which it removes at the end.
  Workspace(StringRef folder, llvm::raw_ostream& log);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // Absolute, so that no program mistakes it for an option.
  std::string path(StringRef name) const;
  // For a file that is replaced without asking, and so stays out of the user's way.
  std::string scratchPath(StringRef name) const { return path(joinPath("ingot-scratch", name)); }
  void write(llvm::ArrayRef<OutputFile> files) const;

  // Gives the command's standard output. Its first word is a path. Failure is an Error that starts
  // with `what` and shows the command's own messages. An interrupt ends the command and all
  // that it started, and then ingot.
  std::string run(StringRef what, llvm::ArrayRef<std::string> command, StringRef input = "",
                  unsigned timeoutSeconds = 0) const;

 private:
  void remove() const;

  std::string folder_;
  bool temporary_;
  llvm::raw_ostream& log_;
};

}  // namespace ingot
