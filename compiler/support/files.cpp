#include "compiler/support/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <unistd.h>
#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <llvm/ADT/StringSet.h>
#include <csignal>

#include "compiler/support/interrupts.h"
#include "compiler/support/originals.h"

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

void checkWrite(std::error_code code, StringRef path) {
  if (!code) return;
  const bool isFull = code == std::errc::no_space_on_device || code == std::errc::file_too_large;
  throw Error(
      str("cannot write ", quote(path), ": ", code.message()),
      isFull ? "make room there, or write somewhere else" : "choose a path that you can write to");
}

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

// Such as /dev/stdout, which a rename would replace. It links to a plain file when redirected.
bool isDevice(StringRef path) {
  fs::file_status status;
  return (!fs::status(path, status) && fs::is_other(status)) ||
         ((path.starts_with("/dev/") || path.starts_with("/proc/")) && fs::is_symlink_file(path));
}

// Files and folders that go when this does, or when an interrupt ends the program. LLVM's list for
// that knows no folders, never shrinks, and takes over signals that the caller has had ignored.
class Temporaries {
 public:
  Temporaries() {
    const UninterruptedScope uninterrupted;
    current_ = this;
    for (const int signal : kInterrupts) {
      before_[signal] = std::signal(signal, onInterrupt);
      if (before_[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
    }
#if defined(SIGXFSZ)
    // A limit on the size of files is then an error like any other.
    before_[SIGXFSZ] = std::signal(SIGXFSZ, SIG_IGN);
#endif
  }
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;
  ~Temporaries() { end(); }

  // A folder stays if anything else is in it by then.
  void add(StringRef path) {
    const UninterruptedScope uninterrupted;
    paths_.push_back(path.str());
  }

 private:
  static void onInterrupt(int signal) {
    current_->end();
    std::raise(signal);
  }

  void end() const {
    for (const std::string& path : llvm::reverse(paths_)) {
      if (unlink(path.c_str()) != 0) rmdir(path.c_str());
    }
    for (const int signal : kInterrupts) std::signal(signal, before_[signal]);
#if defined(SIGXFSZ)
    std::signal(SIGXFSZ, before_[SIGXFSZ]);
#endif
  }

  static inline const Temporaries* current_ = nullptr;
  std::vector<std::string> paths_;
  void (*before_[NSIG])(int) = {};
};

// Files that stand beside their places until all are whole.
class Drafts {
 public:
  // Gives a descriptor to write to.
  int open(StringRef path) {
    makeFolder(llvm::sys::path::parent_path(path));
    llvm::SmallString<128> place;
    checkWrite(fs::real_path(joinPath(llvm::sys::path::parent_path(path), "."), place), path);
    require(places_.insert(joinPath(place, llvm::sys::path::filename(path))).second,
            "two outputs are both ", quote(path));
    const Draft& draft = drafts_.emplace_back(Draft{path.str(), temporaryBeside(path)});
    int descriptor = -1;
    checkWrite(fs::openFileForWrite(draft.temporary, descriptor, fs::CD_CreateNew), path);
    return descriptor;
  }

  // Either all take their places, or the earlier files stay.
  void commit() {
    const UninterruptedScope uninterrupted;
    for (Draft& draft : drafts_) {
      const std::error_code failure = replace(draft);
      if (!failure) continue;
      for (const Draft& done : llvm::make_range(drafts_.data(), &draft)) undo(done);
      checkWrite(failure, draft.path);
    }
  }

 private:
  struct Draft {
    std::string path, temporary;
    std::string earlier = "";  // A second name of the file that it replaced.
  };

  void makeFolder(StringRef folder) {
    if (folder.empty() || fs::exists(folder)) return;
    makeFolder(llvm::sys::path::parent_path(folder));
    checkWrite(fs::create_directory(folder), folder);
    temporaries_.add(folder);
  }

  std::string temporaryBeside(StringRef path) {
    // Not createUniqueFile on the whole path: that would replace any % in the folder's name.
    llvm::SmallString<32> name;
    fs::createUniquePath(".ingot-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    std::string temporary = joinPath(llvm::sys::path::parent_path(path), name);
    temporaries_.add(temporary);
    return temporary;
  }

  std::error_code replace(Draft& draft) {
    if (fs::exists(draft.path)) {
      draft.earlier = temporaryBeside(draft.path);
      // Some file systems have no hard links.
      if (fs::create_hard_link(draft.path, draft.earlier)) {
        if (const std::error_code failure = fs::copy_file(draft.path, draft.earlier))
          return failure;
      }
    }
    return fs::rename(draft.temporary, draft.path);
  }

  static void undo(const Draft& draft) {
    if (draft.earlier.empty() || fs::rename(draft.earlier, draft.path)) unlink(draft.path.c_str());
  }

  std::vector<Draft> drafts_;
  Temporaries temporaries_;
  llvm::StringSet<> places_;
};

void replaceFiles(llvm::ArrayRef<OutputFile> files, bool guarded) {
  Drafts drafts;
  for (const OutputFile& file : files) {
    require(!fs::is_directory(file.path), "cannot write ", quote(file.path), ": it is a folder");
    int descriptor = -1;
    if (isDevice(file.path)) {
      checkWrite(fs::openFileForWrite(file.path, descriptor, fs::CD_OpenExisting), file.path);
    } else {
      descriptor = drafts.open(file.path);
    }
    if (guarded) requireReplaceable(file.path, file.mark);
    writeTo(descriptor, file);
  }
  drafts.commit();
}

}  // namespace

std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path) {
  auto buffer =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (buffer) {
    protectInput(path);
    return std::move(*buffer);
  }
  if (buffer.getError() == std::errc::not_enough_memory) throw std::bad_alloc();
  throw Error(str("cannot read ", quote(path), ": ", buffer.getError().message()),
              "give the path of a file that you can read");
}

void releasePages([[maybe_unused]] const llvm::MemoryBuffer& file) {
#if defined(__linux__)
  // LLVM's own hint for this does nothing with glibc.
  if (file.getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
    madvise(const_cast<char*>(file.getBufferStart()), file.getBufferSize(), MADV_DONTNEED);
#endif
}

std::shared_ptr<const void> ownerOfPart(std::shared_ptr<llvm::MemoryBuffer> file, uint64_t bytes) {
  if (bytes < kPieceBytes) return file;
  return {file.get(), [file](const void*) { releasePages(*file); }};
}

std::string readText(StringRef path) {
  const auto file = readFile(path);
  StringRef text = file->getBuffer();
  std::string narrow;
  if (const llvm::ArrayRef<char> bytes(text.data(), text.size());
      llvm::hasUTF16ByteOrderMark(bytes)) {
    require(llvm::convertUTF16ToUTF8String(bytes, narrow), "it is not valid UTF-16");
    text = narrow;
  }
  text.consume_front("\xEF\xBB\xBF");
  return text.str();
}

std::string joinPath(StringRef folder, StringRef name) {
  llvm::SmallString<128> path = folder;
  llvm::sys::path::append(path, name);
  return std::string(path);
}

OutputFile textFile(std::string path, std::string text, StringRef mark) {
  return {std::move(path), [text = std::move(text)](llvm::raw_ostream& out) { out << text; },
          mark.str()};
}

void writeFiles(llvm::ArrayRef<OutputFile> files) { replaceFiles(files, /*guarded=*/true); }

void writeFile(StringRef path, StringRef contents) {
  replaceFiles(OutputFile{path.str(), [&](llvm::raw_ostream& out) { out << contents; }},
               /*guarded=*/false);
}

}  // namespace ingot
