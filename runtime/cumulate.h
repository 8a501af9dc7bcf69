// Running totals along the middle axis of [Outer, Size, Inner].
#pragma once

#include "scalar.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `out` may be `in`.
template <int Outer, int Size, int Inner, bool Exclusive, bool Reverse, auto Combine, class T>
INGOT_KERNEL void cumulate(const T* in, T* out, T identity) {
  for (ptrdiff_t line = 0; line < Outer * Inner; ++line) {
    T total = identity;
    for (ptrdiff_t i = 0; i < Size; ++i) {
      const ptrdiff_t place =
          (line / Inner * Size + (Reverse ? Size - 1 - i : i)) * Inner + line % Inner;
      const T next = Combine(total, read(in + place));
      write(out + place, Exclusive ? total : next);
      total = next;
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
