#include "compiler/ops/indexing.h"

#include <cstring>

namespace ingot {
namespace {

// Copies with a constant size, which the compiler turns into one move.
void copyElement(char* to, const char* from, int size) {
  switch (size) {
    case 1: *to = *from; break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, 8);
  }
}

template <class Visit>
void forEachOffset(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides, int64_t start, Visit visit) {
  if (shape.empty()) return visit(start);
  if (product(shape) == 0) return;
  const int64_t count = shape.back(), step = strides.back();
  forEachIndex(shape.drop_back(), [&](ArrayRef<int64_t> index) {
    const int64_t first = start + offsetOf(index, strides);
    for (int64_t i = 0; i < count; ++i) visit(first + i * step);
  });
}

}  // namespace

void forEachIndex(ArrayRef<int64_t> shape, llvm::function_ref<void(ArrayRef<int64_t>)> visit) {
  Ints index(shape.size(), 0);
  for (int64_t left = product(shape); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
}

int64_t offsetOf(ArrayRef<int64_t> index, ArrayRef<int64_t> strides) {
  int64_t offset = 0;
  for (size_t i = 0; i < index.size(); ++i) offset += index[i] * strides[i];
  return offset;
}

Ints broadcastStrides(ArrayRef<int64_t> shape, int64_t rank) {
  Ints strides = stridesOf(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

std::vector<int64_t> stridedOffsets(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                                    int64_t start) {
  std::vector<int64_t> offsets;
  offsets.reserve(product(shape));
  forEachOffset(shape, strides, start, [&](int64_t offset) { offsets.push_back(offset); });
  return offsets;
}

Tensor takeElements(const Tensor& source, Shape shape, ArrayRef<int64_t> offsets) {
  const int size = bytesOf(source.dtype());
  const char* from = source.bytes().data();
  std::vector<char> bytes(offsets.size() * size);
  for (size_t i = 0; i < offsets.size(); ++i) {
    copyElement(&bytes[i * size], from + offsets[i] * size, size);
  }
  return {Type{source.dtype(), std::move(shape)}, std::move(bytes)};
}

Tensor takeStrided(const Tensor& source, Shape shape, ArrayRef<int64_t> strides, int64_t start) {
  const int size = bytesOf(source.dtype());
  const char* from = source.bytes().data();
  std::vector<char> bytes(product(shape) * size);
  char* to = bytes.data();
  forEachOffset(shape, strides, start, [&](int64_t offset) {
    copyElement(to, from + offset * size, size);
    to += size;
  });
  return {Type{source.dtype(), std::move(shape)}, std::move(bytes)};
}

Tensor transposed(const Tensor& source, ArrayRef<int64_t> perm) {
  return takeStrided(source, permute(source.shape(), perm),
                     permute(stridesOf(source.shape()), perm));
}

}  // namespace ingot
