// The innermost work of copies that change the order of floats.
#pragma once

#include "../copy.h"
#include "vectors.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Count floats, read with a stride and written in a row.
template <int Count, int Stride>
struct CopyStrided {
  static INGOT_INLINE void run(const float* from, float* to) {
    forEachBlock<Count>([&](auto n, int i) INGOT_LAMBDA {
      constexpr int kN = decltype(n)::kValue;
      store<kN>(to + i, Stride == 0 ? splat(read(from)) : load<kN, Stride>(from + i * Stride));
    });
  }
};

// Rows by Columns floats become Columns by Rows.
template <int Rows, int Columns, int FromStride, int ToStride>
struct CopyTransposed {
  template <int R, int C>
  static INGOT_INLINE void tile(Int<R>, Int<C>, const float* from, float* to) {
    Vec rows[kLanes];
    INGOT_UNROLL
    for (int i = 0; i < kLanes; ++i) rows[i] = i < R ? load<C>(from + i * FromStride) : splat(0);
    transpose(rows);
    INGOT_UNROLL
    for (int i = 0; i < C; ++i) store<R>(to + i * ToStride, rows[i]);
  }

  // The longer side goes outside, so that the cache lines of the shorter are used up while present.
  static INGOT_INLINE void run(const float* from, float* to) {
    forEachBlock<greater(Rows, Columns)>([&](auto outer, int i) INGOT_LAMBDA {
      forEachBlock<lesser(Rows, Columns)>([&](auto inner, int j) INGOT_LAMBDA {
        if constexpr (Rows >= Columns) {
          tile(outer, inner, from + i * FromStride + j, to + j * ToStride + i);
        } else {
          tile(inner, outer, from + j * FromStride + i, to + i * ToStride + j);
        }
      });
    });
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
