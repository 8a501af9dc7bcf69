// Reads an embedding's rows from weights that are packed, or stored in a narrower type. The indices
// are in range; negative ones count from the end.
#pragma once

#include "../isa/bytes.h"
#include "../isa/half.h"
#include "lanes.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The rows are the columns of a matmul's panels: blocks of `Block` columns, the last in whole
// vectors, each with a row of biases first.
template <int Size, int Depth, int Block, class Weight, class Index>
INGOT_KERNEL void gatherColumns(const Weight* panels, const Index* indices, float* out,
                                Range rows) {
  for (ptrdiff_t row = rows.begin; row < rows.end; ++row) {
    int index = static_cast<int>(read(indices + row));
    if (index < 0) index += Size;
    const int first = quotient<Block>(index) * Block, lane = digit<1, kLanes>(index);
    const ptrdiff_t width = lesser(Block, divideUp(Size - first, kStoredLanes) * kStoredLanes);
    const Weight* column = panels + ptrdiff_t{first} * (Depth + 1) + width + (index - first - lane);
    for (ptrdiff_t k = 0; k < Depth; ++k)
      write(out + row * Depth + k, lanesOf(load(column + k * width)).at[lane]);
  }
}

// Each row is whole vectors.
template <int Size, int Depth, class Weight, class Index>
INGOT_KERNEL void gatherWidened(const Weight* table, const Index* indices, float* out, Range rows) {
  for (ptrdiff_t row = rows.begin; row < rows.end; ++row) {
    const ptrdiff_t index = static_cast<ptrdiff_t>(read(indices + row));
    const Weight* from = table + (index < 0 ? index + Size : index) * Depth;
    for (ptrdiff_t k = 0; k < Depth; k += kLanes) store(out + row * Depth + k, load(from + k));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
