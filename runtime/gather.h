// Selects positions along the middle axis of [Outer, Size, Inner].
#pragma once

#include "copy.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Size, int Count, class Index>
INGOT_KERNEL bool indicesInRange(const Index* indices) {
  for (int i = 0; i < Count; ++i) {
    const Index index = read(indices + i);
    if (index < -Size || index >= Size) return false;
  }
  return true;
}

// The indices are in range; negative ones count from the end.
template <int Outer, int Size, int Count, int Inner, int OutStride, class T, class Index>
INGOT_KERNEL void gather(const T* in, const Index* indices, T* out) {
  for (ptrdiff_t outer = 0; outer < Outer; ++outer) {
    for (ptrdiff_t i = 0; i < Count; ++i) {
      ptrdiff_t index = static_cast<ptrdiff_t>(read(indices + i));
      if (index < 0) index += Size;
      CopyRun<Inner>::run(in + (outer * Size + index) * Inner, out + outer * OutStride + i * Inner);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
