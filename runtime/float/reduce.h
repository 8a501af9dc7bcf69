// Reductions over the middle axis of [outer, Size, Inner].
#pragma once

#include "../image.h"
#include "axis.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Along the last axis. A Divisor other than 1 makes a sum a mean.
template <class Combine, int Size, int Divisor>
INGOT_KERNEL void reduceRows(const float* in, float* out, Range rows) {
  for (ptrdiff_t row = rows.begin; row < rows.end; ++row) {
    const Vec total = Sweep<Size, 1, 1>::fold(
        Combine{}, [&](auto n, int i) INGOT_LAMBDA { return load(n, in + row * Size + i); });
    store<1>(out + row, Divisor == 1 ? total : div(total, splat(static_cast<float>(Divisor))));
  }
}

// `pixels` counts the input's, Size to each output. Between calls the output holds the total so
// far, so that a global pool can take its input a row at a time. Sums run strictly in order, as
// in other runtimes: a variance by moments magnifies any other rounding.
template <class Combine, int Size, int Divisor, int Channels, class In>
INGOT_KERNEL void reduceColumns(const float* in, float* out, Range pixels) {
  // Short runs keep the input in the first-level cache from one block of channels to the next.
  constexpr int kBlock = 8 * kLanes, kRun = 128;
  for (int begin = pixels.begin, end = 0; begin < pixels.end; begin = end) {
    const int outer = begin / Size;
    end = lesser(lesser(pixels.end, begin + kRun), (outer + 1) * Size);
    forEachBlock<Channels, kBlock>([&](auto count, int first) INGOT_LAMBDA {
      constexpr int kCount = decltype(count)::kValue;
      Vec totals[divideUp(kCount, kLanes)];
      float* const sofar = out + ptrdiff_t{outer} * Channels + first;
      forEachVector<kCount>([&](auto n, int v) INGOT_LAMBDA {
        totals[v] = begin == outer * Size ? Combine::identity() : load(n, sofar + v * kLanes);
      });
      for (int pixel = begin; pixel < end; ++pixel) {
        forEachVector<kCount>([&](auto n, int v) INGOT_LAMBDA {
          totals[v] = Combine{}(totals[v], load(n, In::pixel(in, pixel) + first + v * kLanes));
        });
      }
      forEachVector<kCount>([&](auto n, int v) INGOT_LAMBDA {
        Vec total = totals[v];
        if (Divisor != 1 && end == (outer + 1) * Size) {
          total = div(total, splat(static_cast<float>(Divisor)));
        }
        store<decltype(n)::kValue>(sofar + v * kLanes, total);
      });
    });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
