// An image as a camera gives it: a row at a time, and with two bytes to a pixel.
#pragma once

#include "image.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// False if the caller has no row to give.
template <class Out, class Context, class T>
INGOT_KERNEL bool readRows(const Context* context, T* out, Range pixels) {
  for (int row = pixels.begin / Out::kWidth; row < pixels.end / Out::kWidth; ++row) {
    const void* bytes = context->read_row(context->camera, row);
    if (!bytes) return false;
    memcpy(Out::row(out, row), bytes, Out::kRowStride * sizeof(T));
  }
  return true;
}

INGOT_INLINE uint8_t mixedByte(int base, int parts) {
  return static_cast<uint8_t>(lesser(greater(base + ((parts + 128) >> 8), 0), 255));
}

// `First` is where a pixel has its luma, or the low byte of its word. YUV's pairs share a colour.
template <class L, bool Yuv, int First>
INGOT_KERNEL void decodePixels(const uint8_t* in, uint8_t* out, Range pixels) {
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel) {
    const uint8_t* from = L::In::pixel(in, pixel);
    uint8_t* to = L::Out::pixel(out, pixel);
    const int first = read(from + First);
    if constexpr (Yuv && L::kChannels == 1) {
      write(to, static_cast<uint8_t>(first));
    } else if constexpr (Yuv) {
      const uint8_t* pair = from - pixel % 2 * 2 + (1 - First);
      const int u = read(pair) - 128, v = read(pair + 2) - 128;
      write(to, mixedByte(first, 359 * v));
      write(to + 1, mixedByte(first, -88 * u - 183 * v));
      write(to + 2, mixedByte(first, 454 * u));
    } else {
      const int word = first | read(from + 1 - First) << 8;
      const int colour[] = {(word >> 11) * 33 >> 2, (word >> 5 & 63) * 65 >> 4,
                            (word & 31) * 33 >> 2};
      if constexpr (L::kChannels == 1) {
        write(to, mixedByte(0, 77 * colour[0] + 150 * colour[1] + 29 * colour[2]));
      } else {
        for (int c = 0; c < 3; ++c) write(to + c, static_cast<uint8_t>(colour[c]));
      }
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
