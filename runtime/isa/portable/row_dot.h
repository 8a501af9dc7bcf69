// A dot product whose depth is no constant, in plain C++.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Adds the window's products with two rows of weights, which follow each other. It may read up to
// 15 bytes past the window, which are zeros, and past the rows.
INGOT_INLINE void addRowPair(const int8_t* window, const int8_t* rows, int depth, uint32_t& first,
                             uint32_t& second) {
  for (int k = 0; k < depth; ++k) {
    first += static_cast<uint32_t>(read(window + k) * read(rows + k));
    second += static_cast<uint32_t>(read(window + k) * read(rows + depth + k));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
