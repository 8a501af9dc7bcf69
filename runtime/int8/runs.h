// Cuts a range of pixels into runs that are contiguous in an input and in an output.
#pragma once

#include "../image.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// How many pixels from `pixel` on follow each other in memory, up to `most`.
template <class Image, int Channels>
INGOT_INLINE int contiguousPixels(int pixel, int most) {
  if constexpr (Image::kPixelStride != Channels) {
    return 1;
  } else if constexpr (Image::kRing) {
    constexpr unsigned kPeriod = Image::kRingRows * Image::kWidth;
    return lesser(most, static_cast<int>(kPeriod - static_cast<unsigned>(pixel) % kPeriod));
  } else {
    return most;
  }
}

// Calls visit(from, to, elements) for each.
template <class L, class From, class To, class Visit>
INGOT_INLINE void forEachRun(const From* in, To* out, Range pixels, Visit visit) {
  for (int pixel = pixels.begin; pixel < pixels.end;) {
    int count = contiguousPixels<typename L::In, L::kChannels>(pixel, pixels.end - pixel);
    count = contiguousPixels<typename L::Out, L::kChannels>(pixel, count);
    visit(L::In::pixel(in, pixel), L::Out::pixel(out, pixel), count * L::kChannels);
    pixel += count;
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
