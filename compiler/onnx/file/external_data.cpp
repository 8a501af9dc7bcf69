#include "compiler/onnx/file/external_data.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "compiler/ir/work.h"
#include "compiler/support/files.h"

namespace ingot::frontend {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

ExternalData::ExternalData(StringRef modelPath, bool followLinks)
    : folder_(path::parent_path(modelPath)), followLinks_(followLinks) {
  if (folder_.empty()) folder_.push_back('.');
}

void ExternalData::checkConfined(StringRef location, StringRef file) const {
  const bool climbs =
      std::find(path::begin(location), path::end(location), "..") != path::end(location);
  if (location.empty() || location.contains('\0') || path::has_root_path(location) || climbs) {
    throw Error(str("its external data ", quote(location), " is outside the model's folder"),
                "save the model again with its data beside it");
  }
  llvm::SmallString<256> realFile, realFolder;
  if (fs::real_path(file, realFile) || fs::real_path(folder_, realFolder)) {
    throw Error(str("its external data ", quote(location), " is missing"),
                "put that file in the model's folder");
  }
  require(fs::is_regular_file(realFile), "its external data ", quote(location), " is not a file");
  if (!realFolder.ends_with("/")) realFolder += "/";
  if (!followLinks_ && !realFile.starts_with(realFolder)) {
    throw Error(str("its external data ", quote(location), " links out of the model's folder"),
                "if you trust the link, as in a download cache, add --follow-links");
  }
}

SharedBytes ExternalData::read(StringRef location, uint64_t offset, uint64_t length) {
  const std::string file = joinPath(folder_, location);
  std::shared_ptr<llvm::MemoryBuffer>& buffer = files_[file];
  if (!buffer) {
    checkConfined(location, file);
    buffer = readFile(file);
    allowWorkFor(buffer->getBufferSize());
  }
  const uint64_t size = buffer->getBufferSize();
  if (offset > size || length > size - offset) {
    throw Error(str("it needs ", length, " bytes at offset ", offset, " of ", quote(location),
                    ", which has only ", size),
                "the data file is truncated or belongs to another model; fetch both again");
  }
  return {buffer->getBuffer().substr(offset, length), ownerOfPart(buffer, length)};
}

Names ExternalData::paths() const {
  Names paths;
  for (const auto& [file, buffer] : files_) {
    if (buffer) paths.push_back(file);
  }
  return paths;
}

}  // namespace ingot::frontend
