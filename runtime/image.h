// Where a channels-last tensor's pixels are, and how a window slides over them.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Rows are numbered through the whole batch, and pixels through all rows. A PixelStride above the
// channel count makes the image a slice of a wider one. With RingRows, only that many rows exist,
// and each new row takes the place of the oldest; row 0 is kept at FirstRow.
template <int Width, int PixelStride, int RingRows = 0, int FirstRow = 0>
struct Image {
  static constexpr int kWidth = Width;
  static constexpr int kPixelStride = PixelStride;
  static constexpr int kRowStride = Width * PixelStride;
  static constexpr int kRingRows = RingRows;
  static constexpr bool kRing = RingRows != 0;

  template <class T>
  static INGOT_INLINE T* row(T* data, int y) {
    return data + ptrdiff_t{wrapRow(y)} * kRowStride;
  }

  template <class T>
  static INGOT_INLINE T* pixel(T* data, int index) {
    return data + offset(index);
  }

  // Where a row is kept, and from that, where the one Step further down is.
  static INGOT_INLINE int wrapRow(int y) { return wrap<RingRows>(y + FirstRow); }
  template <int Step>
  static INGOT_INLINE int rowBelow(int kept) {
    if constexpr (kRing) {
      const int below = kept + Step % RingRows;
      return below < RingRows ? below : below - RingRows;
    } else {
      return kept + Step;
    }
  }

  static INGOT_INLINE ptrdiff_t offset(int pixel) {
    return ptrdiff_t{wrap<RingRows * Width>(pixel + FirstRow * Width)} * kPixelStride;
  }

 private:
  template <int Period>
  static INGOT_INLINE int wrap(int index) {
    if constexpr (Period == 0) {
      return index;
    } else {
      return static_cast<int>(static_cast<unsigned>(index) % unsigned{Period});
    }
  }
};

// One spatial axis of a convolution or a pool. Pad is the padding before the first input.
template <int In, int Out, int Taps = 1, int Stride = 1, int Dilation = 1, int Pad = 0>
struct Axis {
  static constexpr int kIn = In, kOut = Out, kTaps = Taps;
  static constexpr int kStride = Stride, kDilation = Dilation, kPad = Pad;
  static constexpr int kSpan = (Taps - 1) * Dilation + 1;

  // The outputs in [kInnerBegin, kInnerEnd) have their whole window inside the input.
  static constexpr int kInnerBegin = lesser(divideUp(Pad, Stride), Out);
  static constexpr int kInnerEnd =
      greater(kInnerBegin, In + Pad < kSpan ? 0 : lesser((In + Pad - kSpan) / Stride + 1, Out));
  static constexpr bool kPadded = kInnerBegin > 0 || kInnerEnd < Out;
  static constexpr bool kIdentity = Taps == 1 && Stride == 1 && Pad == 0 && In == Out;

  static constexpr int input(int output, int tap = 0) {
    return output * Stride - Pad + tap * Dilation;
  }
  static constexpr bool inside(int input) {
    return !kPadded || static_cast<unsigned>(input) < unsigned{In};
  }
  static constexpr bool inner(int output) {
    return !kPadded || (output >= kInnerBegin && output < kInnerEnd);
  }

  // The taps of `output` that fall inside the input.
  static constexpr Range taps(int output) {
    if (!kPadded) return {0, Taps};
    const int first = input(output);
    return {first >= 0 ? 0 : divideUp(-first, Dilation),
            first >= In ? 0 : lesser(Taps, divideUp(In - first, Dilation))};
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
