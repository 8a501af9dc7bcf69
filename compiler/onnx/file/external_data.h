#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <map>

#include "compiler/frontend/source/model.h"

namespace ingot::frontend {

// Bytes, and what keeps them alive.
struct SharedBytes {
  StringRef bytes;
  std::shared_ptr<const void> owner;
};

// The files beside a model that hold its weights. Each is mapped once.
class ExternalData {
 public:
  ExternalData(StringRef modelPath, bool followLinks);

  // `length` bytes at `offset` in the file at `location`, which must be in the model's folder.
  SharedBytes read(StringRef location, uint64_t offset, uint64_t length);
  Names paths() const;

 private:
  void checkConfined(StringRef location, StringRef path) const;

  std::string folder_;
  bool followLinks_;
  std::map<std::string, std::shared_ptr<llvm::MemoryBuffer>> files_;
};

}  // namespace ingot::frontend
