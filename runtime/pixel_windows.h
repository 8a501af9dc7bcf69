// What the panels share that read each pixel's inputs where they lie.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The windows of `Pixels` output pixels, each of `Depth` int8 or int16.
template <int Pixels, int Depth, class T>
class PixelWindows {
 public:
  static constexpr bool kOneSpace = false;  // Whether all pixels have the same space().

  INGOT_INLINE explicit PixelWindows(void* scratch) : scratch_(at<T>(scratch)) {}

  // Where to gather a pixel's window when the input does not hold it in one piece.
  INGOT_INLINE T* space(int pixel) const { return scratch_ + ptrdiff_t{pixel} * Depth; }
  INGOT_INLINE void set(int pixel, const T* window) { windows_[pixel] = window; }

 protected:
  const T* windows_[Pixels] = {};

 private:
  T* scratch_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
