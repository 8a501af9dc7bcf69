// Any function of one integer, from points between which it is straight. The output may be the
// input, if they have one type.
#pragma once

#include "runs.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class In, class Out>
INGOT_KERNEL void interpolateRun(const In* in, const uint16_t* starts, const int16_t* points,
                                 Out* out, int count) {
  for (int i = 0; i < count; ++i) {
    const int x = read(in + i) * (sizeof(In) == 1 ? 256 : 1);
    const uint16_t* segment = starts + 128 + (x >> 8);
    const int start = read(segment), place = (x & 255) * (read(segment + 1) - start);
    const int16_t* piece = points + start + (place >> 8);
    const int y = read(piece) + (((read(piece + 1) - read(piece)) * (place & 255) + 128) >> 8);
    write(out + i, static_cast<Out>(sizeof(Out) == 1 ? lesser((y + 128) >> 8, 127) : y));
  }
}

template <class L, class In, class Out>
INGOT_INLINE void interpolate(const In* in, const uint16_t* starts, const int16_t* points, Out* out,
                              Range pixels) {
  forEachRun<L>(in, out, pixels, [&](const In* from, Out* to, int count) INGOT_LAMBDA {
    interpolateRun(from, starts, points, to, count);
  });
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
