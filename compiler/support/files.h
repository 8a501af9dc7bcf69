// Reading and writing files; failures are Errors that name the path.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <functional>
#include <memory>
#include <string>

#include "compiler/support/error.h"

namespace ingot {

std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path);
// So much of a large file is in memory at a time, where it is only passed through.
constexpr int kPieceBytes = 4 << 20;
// Takes a mapped file out of the resident memory. What is read afterwards comes back.
void releasePages(const llvm::MemoryBuffer& file);
// Keeps the file alive for so many of its bytes. When a large part is given up, so are the pages.
std::shared_ptr<const void> ownerOfPart(std::shared_ptr<llvm::MemoryBuffer> file, uint64_t bytes);
// A file that people edit, as UTF-8. It may have a byte order mark, and with one be UTF-16.
std::string readText(StringRef path);

std::string joinPath(StringRef folder, StringRef name);

struct OutputFile {
  std::string path;
  std::function<void(llvm::raw_ostream&)> write;
  // A source file at the path is an earlier version of this one if it holds this text.
  std::string mark = "";
};

OutputFile textFile(std::string path, std::string text, StringRef mark);

// Makes missing folders. No file takes its place until all have been written whole. It refuses to
// replace a file that readFile has read, or a source file without its mark.
void writeFiles(llvm::ArrayRef<OutputFile> files);
// For a scratch file, which replaces whatever is there.
void writeFile(StringRef path, StringRef contents);

}  // namespace ingot
