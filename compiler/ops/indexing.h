// Index arithmetic that the reference evaluations share.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "compiler/ir/tensor.h"

namespace ingot {

// Visits every index of `shape` in row-major order.
void forEachIndex(ArrayRef<int64_t> shape, llvm::function_ref<void(ArrayRef<int64_t>)> visit);

int64_t offsetOf(ArrayRef<int64_t> index, ArrayRef<int64_t> strides);

// Strides that read `shape` as if it were broadcast to `rank` axes: 0 where it repeats.
Ints broadcastStrides(ArrayRef<int64_t> shape, int64_t rank);

// For each element of `shape` in order, `start` plus its index times `strides`.
std::vector<int64_t> stridedOffsets(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                                    int64_t start = 0);

// The tensor of `shape` whose elements are those of `source` at `offsets`.
Tensor takeElements(const Tensor& source, Shape shape, ArrayRef<int64_t> offsets);
// The same for stridedOffsets, without making the list.
Tensor takeStrided(const Tensor& source, Shape shape, ArrayRef<int64_t> strides, int64_t start = 0);
Tensor transposed(const Tensor& source, ArrayRef<int64_t> perm);

}  // namespace ingot
