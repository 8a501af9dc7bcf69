// The arrays of bytes that generated code reads, each stored once however many layers use it.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <functional>
#include <string>

#include "compiler/ir/tensor.h"

namespace ingot {

struct StoredArray {
  int64_t bytes = 0;
  std::vector<Tensor> sources;  // The constants that it is made from.
  // Null for the one source as it is. It runs when the file is written, so that only one packed
  // array exists at a time.
  std::function<Tensor()> pack = {};
  std::string comment = "";
  int64_t offset = 0;  // In a file of weights.

  static StoredArray of(const Tensor& tensor) { return {tensor.type().bytes(), {tensor}}; }
  Tensor contents() const;
  // As far as can be told without packing either.
  bool isLike(const StoredArray& other) const;
};

class WeightPool {
 public:
  struct Sharing {
    bool ofPackedForms = true;
    // Smaller arrays that are equal stay apart, so that other weights may bring different ones.
    int64_t leastBytes = 0;
  };
  explicit WeightPool(Sharing sharing) : sharing_(sharing) {}

  // Gives the index of the array, or of an earlier one with the same bytes.
  size_t add(StoredArray array);
  // Lays the arrays out from `start`, in the order of their first mention. Gives their end.
  int64_t place(ArrayRef<size_t> order, int64_t start, int64_t alignment);

  ArrayRef<StoredArray> arrays() const { return arrays_; }
  int64_t bytes() const { return bytes_; }

 private:
  Sharing sharing_;
  std::vector<StoredArray> arrays_;
  llvm::DenseMap<uint64_t, SmallVector<size_t, 1>> bySources_;
  int64_t bytes_ = 0;
};

}  // namespace ingot
