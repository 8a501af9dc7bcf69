// Copies between strided views: what is left of slices, joins, pads and transposes.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// An axis of a copy, with its strides in elements.
template <int Size, int From, int To>
struct Dim {
  static constexpr int kSize = Size, kFrom = From, kTo = To;
};

// The innermost work of a copy: one element, or a run of them.
template <int Count>
struct CopyRun {
  template <class T>
  static INGOT_INLINE void run(const T* from, T* to) {
    if constexpr (Count == 1) {
      write(to, read(from));
    } else {
      memcpy(to, from, sizeof(T) * Count);
    }
  }
};

template <class Inner, class T>
INGOT_INLINE void copyAlong(const T* from, T* to) {
  Inner::run(from, to);
}

template <class Inner, class T, class First, class... Rest>
INGOT_INLINE void copyAlong(const T* from, T* to) {
  for (ptrdiff_t i = 0; i < First::kSize; ++i) {
    copyAlong<Inner, T, Rest...>(from + i * First::kFrom, to + i * First::kTo);
  }
}

template <class Inner, class... Dims, class T>
INGOT_KERNEL void copy(const T* from, T* to) {
  copyAlong<Inner, T, Dims...>(from, to);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
