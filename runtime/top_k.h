// The K extreme elements along the middle axis of [Outer, Size, Inner], in order.
#pragma once

#include "heap.h"
#include "scalar.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Outer, int Size, int Inner, int K, bool Smallest, class T>
INGOT_KERNEL void topK(const T* in, T* values, int64_t* positions) {
  for (ptrdiff_t line = 0; line < Outer * Inner; ++line) {
    const T* first = in + line / Inner * Size * Inner + line % Inner;
    const ptrdiff_t start = line / Inner * K * Inner + line % Inner;
    const auto element = [&](int64_t i) { return read(first + static_cast<ptrdiff_t>(i) * Inner); };
    const auto below = [](T a, T b) {
      return scalar::less(a, b) || (scalar::isNan(b) && !scalar::isNan(a));
    };
    const auto worse = [&](int64_t i, int64_t j) {
      const T a = element(Smallest ? j : i), b = element(Smallest ? i : j);
      return below(a, b) || (i > j && !below(b, a));
    };
    // The worst of the best so far is on top.
    Heap<int64_t, Inner, decltype(worse)> best{positions + start, K, worse};
    for (int i = 0; i < K; ++i) best.set(i, i);
    best.arrange();
    for (int i = K; i < Size; ++i) {
      if (worse(best.top(), i)) best.replaceTop(i);
    }
    for (ptrdiff_t i = K - 1; i >= 0; --i) write(values + start + i * Inner, element(best.pop()));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
