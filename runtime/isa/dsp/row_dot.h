// A dot product whose depth is no constant, on SMLAD.
#pragma once

#include "tile_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE void addRowPair(const int8_t* window, const int8_t* rows, int depth, uint32_t& first,
                             uint32_t& second) {
  const auto add = [](uint32_t& sum, InputPairs x, InputPairs w) INGOT_LAMBDA {
    __asm__("smlad %0, %1, %2, %0\n smlad %0, %3, %4, %0"
            : "+&r"(sum)
            : "r"(x.even), "r"(w.even), "r"(x.odd), "r"(w.odd));
  };
  for (const int8_t* end = window + depth; window < end; window += 4, rows += 4) {
    const InputPairs x = pairsOf(window);
    add(second, x, pairsOf(rows + depth));
    add(first, x, pairsOf(rows));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
