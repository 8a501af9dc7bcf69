// The halves of quads, on pairs of int16 products.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

typedef uint16_t UnsignedShorts __attribute__((vector_size(sizeof(Shorts))));

template <int Part>
INGOT_INLINE IntVec inputPart(IntVec quads) {
  const UnsignedShorts pairs = as<UnsignedShorts>(quads.v);
  return {as<Ints>(Part == 0 ? pairs & 0xFF : pairs >> 8)};
}

template <int Part>
INGOT_INLINE IntVec weightPart(IntVec quads) {
  return {as<Ints>(as<Shorts>(as<UnsignedShorts>(quads.v) << (8 - 8 * Part)) >> 8)};
}

INGOT_INLINE IntVec addPartProducts(IntVec sums, IntVec inputs, IntVec weights) {
  sums = addPairProducts(sums, as<Shorts>(inputs.v), as<Shorts>(weights.v));
  Instructions::settle(sums.v);
  return sums;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
