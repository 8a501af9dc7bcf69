// Softmax over the middle axis of [outer, Size, Inner]. It may run in place. The pixels of In and
// Out are the outer positions.
#pragma once

#include "../image.h"
#include "axis.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Passes over NaNs, which reach the result through the sum anyway.
struct LargestNumber {
  static INGOT_INLINE Vec identity() { return neg(infinity()); }
  INGOT_INLINE Vec operator()(Vec a, Vec b) const { return atLeast(a, b); }
};

template <int Size, int Inner, bool Log, class In, class Out>
INGOT_KERNEL void softmax(const float* in, float* out, Range outers) {
  forEachSweep<Size, Inner>(outers, [&](auto sweep, auto, int outer, int column) INGOT_LAMBDA {
    const float* given = In::pixel(in, outer) + column;
    float* result = Out::pixel(out, outer) + column;
    const auto get = [&](const float* from, auto n, int i)
                         INGOT_LAMBDA { return load(n, from + i * Inner); };
    const auto put = [&](auto n, int i, Vec x)
                         INGOT_LAMBDA { store<decltype(n)::kValue>(result + i * Inner, x); };
    const Vec largest =
        sweep.fold(LargestNumber{}, [&](auto n, int i) INGOT_LAMBDA { return get(given, n, i); });
    const Vec sum = sweep.fold(Sum{}, [&](auto n, int i) INGOT_LAMBDA {
      const Vec power = exp(sub(get(given, n, i), largest));
      if (!Log) put(n, i, power);
      return power;
    });
    const Vec scale = Log ? log(sum) : reciprocal(sum);
    sweep.each([&](auto n, int i) INGOT_LAMBDA {
      put(n, i, Log ? sub(sub(get(given, n, i), largest), scale) : mul(get(result, n, i), scale));
    });
  });
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
