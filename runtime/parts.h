// Running a layer in parts: by tiles, by rows or by slices.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Part `index` of [0, Total), cut into parts of Size.
template <int Total, int Size>
INGOT_INLINE Range partOf(int index) {
  const int begin = index * Size;
  return {begin, Total % Size == 0 ? begin + Size : lesser(begin + Size, Total)};
}

// Covers a range with tiles of Size and then of Tail, which the compiler chose to fit what is left.
template <int Size, int Tail, class Visit>
INGOT_INLINE void forEachTile(Range range, Visit visit) {
  int first = range.begin;
  INGOT_NO_UNROLL
  for (; first + Size <= range.end; first += Size) visit(Int<Size>{}, first);
  if constexpr (Tail > 0) {
    INGOT_NO_UNROLL
    for (; first < range.end; first += Tail) visit(Int<Tail>{}, first);
  }
}

// The pixel at which a ring of Period pixels last started over.
template <int Period>
INGOT_INLINE int lapOf(Range pixels) {
  return quotient<Period>(pixels.begin) * Period;
}

// One call in a stage whose layers take turns.
struct Turn {
  uint16_t layer, part;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
