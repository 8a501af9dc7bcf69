// A machine without a product of quads takes each in two parts: its even bytes, and its odd ones. A
// part is two int16 in a lane.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Part, class Byte>
INGOT_INLINE IntVec partOfQuads(IntVec quads) {
  int32_t lanes[IntVec::kLanes];
  quads.store(lanes);
  for (int i = 0; i < 2 * IntVec::kLanes; ++i)
    write(at<int16_t>(lanes) + i, int16_t{read(at<Byte>(lanes) + 2 * i + Part)});
  return IntVec::load(lanes);
}

template <int Part>
INGOT_INLINE IntVec inputPart(IntVec quads) {
  return partOfQuads<Part, uint8_t>(quads);
}

template <int Part>
INGOT_INLINE IntVec weightPart(IntVec quads) {
  return partOfQuads<Part, int8_t>(quads);
}

INGOT_INLINE IntVec addPartProducts(IntVec sums, IntVec inputs, IntVec weights) {
  const auto first = [](IntVec part) INGOT_LAMBDA { return part.shiftLeft<16>().shiftRight<16>(); };
  return sums + first(inputs) * first(weights) + inputs.shiftRight<16>() * weights.shiftRight<16>();
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
