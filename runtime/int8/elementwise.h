// Elementwise int8 layers. The output may be an input.
#pragma once

#include "../image.h"
#include "arithmetic.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// L::Op of two images, a ScaledSum or a ScaledProduct. Each pixel of the second serves
// L::kRepeats pixels of the first, as in a squeeze-excite block.
template <class L>
INGOT_KERNEL void combineInt8(const int8_t* first, const int8_t* second, int8_t* out,
                              Range pixels) {
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel) {
    const int other = static_cast<int>(static_cast<unsigned>(pixel) / L::kRepeats);
    combine<L::kChannels, typename L::Op>(
        L::In::pixel(first, pixel), L::Second::pixel(second, other), L::Out::pixel(out, pixel));
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
