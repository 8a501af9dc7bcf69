#include "codegen/weights/pool.h"

#include <llvm/ADT/Hashing.h>

namespace ingot {

Tensor StoredArray::contents() const {
  Tensor tensor = pack ? pack() : sources.front();
  require(tensor.type().bytes() == bytes, "internal error: the weights of ", comment, " have ",
          tensor.type().bytes(), " bytes, not ", bytes);
  return tensor;
}

bool StoredArray::isLike(const StoredArray& other) const {
  if (pack || other.pack) return bytes == other.bytes;
  const ArrayRef<char> own = sources.front().bytes(), others = other.sources.front().bytes();
  return bytes == other.bytes && (own.data() == others.data() || own == others);
}

size_t WeightPool::add(StoredArray array) {
  if (array.bytes >= sharing_.leastBytes && (!array.pack || sharing_.ofPackedForms)) {
    llvm::hash_code key = llvm::hash_combine(array.bytes, array.pack != nullptr);
    for (const Tensor& source : array.sources) key = llvm::hash_combine(key, source.hash());
    // The top bit is dropped, since the map keeps the highest keys for itself.
    SmallVector<size_t, 1>& alike = bySources_[static_cast<uint64_t>(key) >> 1];
    // Equal sources only make it likely. The bytes decide.
    if (!alike.empty()) {
      const Tensor contents = array.contents();
      for (const size_t index : alike) {
        if (arrays_[index].contents().bytes() == contents.bytes()) return index;
      }
    }
    alike.push_back(arrays_.size());
  }
  bytes_ += array.bytes;
  arrays_.push_back(std::move(array));
  return arrays_.size() - 1;
}

int64_t WeightPool::place(ArrayRef<size_t> order, int64_t start, int64_t alignment) {
  std::vector<bool> placed(arrays_.size());
  for (const size_t index : order) {
    if (placed[index]) continue;
    placed[index] = true;
    arrays_[index].offset = roundUp(start, alignment);
    start = arrays_[index].offset + arrays_[index].bytes;
  }
  return start;
}

}  // namespace ingot
