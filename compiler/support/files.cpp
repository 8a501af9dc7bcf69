#include "compiler/support/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>

#include <csignal>

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

void checkWrite(std::error_code code, StringRef path) {
  if (code) fail("cannot write ", quote(path), ": ", code.message());
}

// Holds back interrupts, so that a set of files is never replaced in part.
class UninterruptedScope {
 public:
  UninterruptedScope() {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&interrupts, signal);
    sigprocmask(SIG_BLOCK, &interrupts, &before_);
  }
  ~UninterruptedScope() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

void writeTo(int descriptor, const OutputFile& file) {
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  // A stream that is destroyed with its error set ends the program.
  const auto forget = llvm::make_scope_exit([&] {
    out.flush();
    out.clear_error();
  });
  file.write(out);
  out.close();
  checkWrite(out.error(), file.path);
}

// Such as /dev/stdout, which a rename would replace.
bool isDevice(StringRef path) {
  fs::file_status status;
  return !fs::status(path, status) && fs::is_other(status);
}

}  // namespace

std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path) {
  auto buffer =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer) fail("cannot read ", quote(path), ": ", buffer.getError().message());
  return std::move(*buffer);
}

std::string joinPath(StringRef folder, StringRef name) {
  llvm::SmallString<128> path = folder;
  llvm::sys::path::append(path, name);
  return std::string(path);
}

void writeFiles(llvm::ArrayRef<OutputFile> files) {
  std::vector<std::pair<std::string, StringRef>> drafts;
  const auto cleanUp = llvm::make_scope_exit([&] {
    for (const auto& [draft, path] : drafts) {
      [[maybe_unused]] const std::error_code alreadyGone = fs::remove(draft);
      llvm::sys::DontRemoveFileOnSignal(draft);
    }
  });
  for (const OutputFile& file : files) {
    require(!fs::is_directory(file.path), "cannot write ", quote(file.path), ": it is a folder");
    const StringRef folder = llvm::sys::path::parent_path(file.path);
    if (!folder.empty()) checkWrite(fs::create_directories(folder), folder);
    int descriptor = -1;
    if (isDevice(file.path)) {
      checkWrite(fs::openFileForWrite(file.path, descriptor, fs::CD_OpenExisting), file.path);
    } else {
      // Not createUniqueFile on the whole path: that would replace any % in the folder's name.
      llvm::SmallString<32> name;
      fs::createUniquePath(".ingot-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
      const std::string draft = joinPath(folder, name);
      checkWrite(fs::openFileForWrite(draft, descriptor, fs::CD_CreateNew), file.path);
      drafts.emplace_back(draft, file.path);
      llvm::sys::RemoveFileOnSignal(draft);
    }
    writeTo(descriptor, file);
  }
  const UninterruptedScope uninterrupted;
  for (const auto& [draft, path] : drafts) checkWrite(fs::rename(draft, path), path);
}

void writeFile(StringRef path, StringRef contents) {
  writeFiles(OutputFile{path.str(), [&](llvm::raw_ostream& out) { out << contents; }});
}

}  // namespace ingot
