// Matrix products of the element types that have no tiled kernel.
#pragma once

#include "scalar.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Batch, int Rows, int Depth, int Columns, class T>
INGOT_KERNEL void plainMatMul(const T* left, const T* right, T* out) {
  for (ptrdiff_t row = 0; row < Batch * Rows; ++row) {
    const T* matrix = right + row / Rows * Depth * Columns;
    for (ptrdiff_t column = 0; column < Columns; ++column) {
      T sum = 0;
      for (ptrdiff_t k = 0; k < Depth; ++k) {
        sum = scalar::add(
            sum, scalar::mul(read(left + row * Depth + k), read(matrix + k * Columns + column)));
      }
      write(out + row * Columns + column, sum);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
