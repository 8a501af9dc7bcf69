// The depthwise tile in plain C++. Instruction sets with vectors have theirs for int8 only.
#pragma once

#include "../../int8/lane_taps.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Taps, int Width, int Run, class Rescale, class Tap, class Out>
INGOT_INLINE const int8_t* sumTaps(Tap tap, const int8_t* block, const Rescale& rescale, Out* out) {
  return sumTapsByLanes<Taps, Width, Run>(tap, block, rescale, out);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
