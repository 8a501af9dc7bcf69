#include "compiler/tflite/file/flat_file.h"

#include <llvm/Support/FileSystem.h>

#include "compiler/frontend/source/file_kind.h"
#include "compiler/support/files.h"

namespace ingot::tflite {

FlatFile::FlatFile(StringRef path) {
  constexpr const char* kKind = "a TensorFlow Lite model";
  constexpr const char* kAgain = "download or convert the model again";
  if (llvm::sys::fs::is_directory(path))
    throw Error(str("this is a folder, not ", kKind), "give the path of the .tflite file");
  file_ = readFile(path);
  const StringRef contents = file_->getBuffer();
  if (!contents.substr(4).starts_with(schema::ModelIdentifier())) {
    frontend::refuseForeignFile(contents, kKind);
    throw Error(str("this is not ", kKind), kAgain);
  }
  allowWorkFor(contents.size());
  flatbuffers::Verifier::Options limits;
  limits.max_tables = std::min<size_t>(contents.size(), UINT32_MAX);
  flatbuffers::Verifier verifier(contents.bytes_begin(),
                                 std::min<size_t>(contents.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
                                 limits);
  if (!schema::VerifyModelBuffer(verifier))
    throw Error(str("the file starts as ", kKind, ", but is truncated or damaged"), kAgain);
  if (model().version() != 3) {
    throw Error(
        str("the file has version ", model().version(), " of its format, and ingot reads 3"),
        kAgain);
  }
}

StringRef FlatFile::bytes(const flatbuffers::Vector<uint8_t>* own, uint64_t offset,
                          uint64_t size) const {
  if (offset <= 1)
    return own ? StringRef(reinterpret_cast<const char*>(own->data()), own->size()) : "";
  const StringRef after = file_->getBuffer().substr(offset, size);
  require(after.size() == size, "its data lies past the end of the file, which may be truncated");
  return after;
}

}  // namespace ingot::tflite
