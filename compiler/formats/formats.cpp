#include "compiler/formats/formats.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

namespace ingot {
namespace {

// What is read from a pipe would be lost to the frontend.
std::string startOf(StringRef path) {
  constexpr int kBytes = 8;
  if (!llvm::sys::fs::is_regular_file(path)) return "";
  const auto start = llvm::MemoryBuffer::getFileSlice(path, kBytes, 0);
  return start ? (*start)->getBuffer().str() : "";
}

}  // namespace

const Format& formatOf(StringRef path) {
  const std::string start = startOf(path);
  if (StringRef(start).ends_with("TFL3")) return tfliteFormat();
  // An ONNX file starts with the tag of its version.
  const bool isNamedSo = path.ends_with_insensitive(".tflite") && !start.starts_with("\x08");
  return isNamedSo ? tfliteFormat() : onnxFormat();
}

}  // namespace ingot
