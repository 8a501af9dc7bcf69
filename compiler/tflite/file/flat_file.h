// A TensorFlow Lite file whose FlatBuffer has been verified.
#pragma once

#include <llvm/Support/MemoryBuffer.h>
#include <schema_generated.h>

#include "compiler/ir/work.h"
#include "compiler/support/files.h"

namespace ingot::tflite {

class FlatFile {
 public:
  explicit FlatFile(StringRef path);

  const schema::Model& model() const { return *schema::GetModel(file_->getBufferStart()); }
  // What a table holds itself or, with an offset above 1, names after the FlatBuffer.
  StringRef bytes(const flatbuffers::Vector<uint8_t>* own, uint64_t offset, uint64_t size) const;
  // It keeps those bytes alive.
  std::shared_ptr<const void> ownerOf(StringRef bytes) const {
    return ownerOfPart(file_, bytes.size());
  }

 private:
  std::shared_ptr<llvm::MemoryBuffer> file_;
};

// A list or a string that is left out is empty. Tables may share one, so each reading is work.
template <class T>
int64_t sizeOf(const flatbuffers::Vector<T>* list) {
  return list ? list->size() : 0;
}

template <class To, class T>
std::vector<To> listOf(const flatbuffers::Vector<T>* list) {
  spendWork(sizeOf(list));
  // The verifier lets through numbers of 8 bytes that are aligned to 4.
  std::vector<T> own(sizeOf(list));
  if (!own.empty()) std::memcpy(own.data(), list->Data(), own.size() * sizeof(T));
  return {own.begin(), own.end()};
}

inline std::string textOf(const flatbuffers::String* text) {
  spendWork(text ? text->size() : 0);
  return text ? text->str() : "";
}

template <class Table>
const Table& entryOf(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list, int64_t index,
                     StringRef kind) {
  require(index >= 0 && index < sizeOf(list), "there is no ", kind, " ", index, ", only ",
          sizeOf(list));
  return *list->Get(index);
}

}  // namespace ingot::tflite
