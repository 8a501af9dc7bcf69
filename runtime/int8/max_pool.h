// The max pool of int8 or int16.
#pragma once

#include "vectors.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L>
INGOT_KERNEL void maxPoolInt8(const int8_t* in, int8_t* out, Range pixels) {
  constexpr int kChannels = L::kOutChannels, kUsed = lesser(kChannels, ByteVec::kLanes);
  Cursor<L> cursor(pixels.begin);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, cursor.advance()) {
    const Range rows = L::Y::taps(cursor.y), columns = L::X::taps(cursor.x);
    // The last vector may overlap the one before it.
    for (int next = 0; next < kChannels; next += kUsed) {
      const int channel = kChannels % kUsed == 0 ? next : lesser(next, kChannels - kUsed);
      ByteVec greatest = ByteVec::splat(-128);
      for (int y = rows.begin; y < rows.end; ++y) {
        for (int x = columns.begin; x < columns.end; ++x) {
          greatest = greatest.max(loadLanes<kUsed, ByteVec>(cursor.input(in, y, x) + channel));
        }
      }
      storeLanes<kUsed>(L::Out::pixel(out, pixel) + channel, greatest);
    }
  }
}

// Compilers make vectors of the inner loops.
template <class L>
INGOT_KERNEL void maxPoolInt8(const int16_t* in, int16_t* out, Range pixels) {
  Cursor<L> cursor(pixels.begin);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, cursor.advance()) {
    const Range rows = L::Y::taps(cursor.y), columns = L::X::taps(cursor.x);
    forVectors<L::kOutChannels, greater(ByteVec::kLanes / 2, 4), 1>(
        [&](int channel, auto lanes) INGOT_LAMBDA {
          constexpr int kUsed = decltype(lanes)::kValue;
          int16_t greatest[kUsed];
          for (int16_t& lane : greatest) lane = INT16_MIN;
          for (int y = rows.begin; y < rows.end; ++y) {
            for (int x = columns.begin; x < columns.end; ++x) {
              const int16_t* from = cursor.input(in, y, x) + channel;
              for (int i = 0; i < kUsed; ++i)
                greatest[i] = static_cast<int16_t>(greater(greatest[i], read(from + i)));
            }
          }
          memcpy(L::Out::pixel(out, pixel) + channel, greatest, sizeof greatest);
        });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
