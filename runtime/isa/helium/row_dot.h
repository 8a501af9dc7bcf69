// A dot product whose depth is no constant, on VMLADAV.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE void addRowPair(const int8_t* window, const int8_t* rows, int depth, uint32_t& first,
                             uint32_t& second) {
  const auto add = [](uint32_t& sum, ByteVec x, ByteVec w) INGOT_LAMBDA {
    __asm__("vmladava.s8 %0, %q1, %q2" : "+Te"(sum) : "w"(x.v), "w"(w.v));
  };
  for (const int8_t* end = window + depth; window < end; window += 16, rows += 16) {
    const ByteVec x = ByteVec::load(window);
    add(first, x, ByteVec::load(rows));
    add(second, x, ByteVec::load(rows + depth));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
