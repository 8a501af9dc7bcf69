// Updates positions along the middle axis of [Outer, Size, Inner].
#pragma once

#include "gather.h"
#include "scalar.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class T>
T overwrite(T, T update) {
  return update;
}

// The indices are in range; negative ones count from the end. `out` may be `in`.
template <int Outer, int Size, int Count, int Inner, auto Combine, class T, class Index>
INGOT_KERNEL void scatter(const T* in, const Index* indices, const T* updates, T* out) {
  if (in != out) memcpy(out, in, sizeof(T) * Outer * Size * Inner);
  for (ptrdiff_t outer = 0; outer < Outer; ++outer) {
    for (ptrdiff_t i = 0; i < Count; ++i, updates += Inner) {
      const ptrdiff_t index = static_cast<ptrdiff_t>(read(indices + i));
      T* to = out + (outer * Size + (index < 0 ? index + Size : index)) * Inner;
      for (int k = 0; k < Inner; ++k) write(to + k, Combine(read(to + k), read(updates + k)));
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
