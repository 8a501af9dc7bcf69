// The halves of quads, on VPMADDWD.
#pragma once

#include "../shorts.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Part>
INGOT_INLINE IntVec inputPart(IntVec quads) {
  return {Part == 0 ? _mm256_and_si256(quads.v, _mm256_set1_epi16(0xFF))
                    : _mm256_srli_epi16(quads.v, 8)};
}

template <int Part>
INGOT_INLINE IntVec weightPart(IntVec quads) {
  return {_mm256_srai_epi16(Part == 0 ? _mm256_slli_epi16(quads.v, 8) : quads.v, 8)};
}

INGOT_INLINE IntVec addPartProducts(IntVec sums, IntVec inputs, IntVec weights) {
  return addPairProducts(sums, inputs, ShortVec{weights.v});
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
