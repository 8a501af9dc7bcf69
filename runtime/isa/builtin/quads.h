// Quads on built-in vectors. Their inputs are unsigned.
#pragma once

#include "../quad_parts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE ByteVec raised(ByteVec x) { return {x.v ^ ByteVec::splat(-128).v}; }

template <int Rows>
INGOT_INLINE void storeInterleaved(int8_t* to, const ByteVec (&rows)[Rows]) {
  if constexpr (Rows == 3) {
    INGOT_UNROLL
    for (int i = 0; i < 3 * ByteVec::kLanes; ++i) write<int8_t>(to + i, rows[i % 3].v[i / 3]);
  } else {
    const Bytes evens[] = {zip<0>(rows[0].v, rows[2].v), zip<1>(rows[0].v, rows[2].v)};
    const Bytes odds[] = {zip<0>(rows[1].v, rows[3].v), zip<1>(rows[1].v, rows[3].v)};
    INGOT_UNROLL
    for (int half = 0; half < 2; ++half, to += 2 * ByteVec::kLanes) {
      ByteVec{zip<0>(evens[half], odds[half])}.store(to);
      ByteVec{zip<1>(evens[half], odds[half])}.store(to + ByteVec::kLanes);
    }
  }
}

INGOT_INLINE IntVec addQuadProducts(IntVec sums, IntVec inputs, IntVec weights) {
  sums = addPartProducts(sums, inputPart<0>(inputs), weightPart<0>(weights));
  return addPartProducts(sums, inputPart<1>(inputs), weightPart<1>(weights));
}

INGOT_INLINE void finishQuadSums(IntVec&) {}

}  // namespace INGOT_VARIANT
}  // namespace ingot
