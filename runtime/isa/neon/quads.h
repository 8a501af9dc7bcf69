// Quads on SDOT, which takes signed inputs as they are.
#pragma once

#include "../ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE ByteVec raised(ByteVec x) { return x; }

INGOT_INLINE void storeInterleaved(int8_t* to, const ByteVec (&rows)[3]) {
  vst3q_s8(to, (int8x16x3_t{{rows[0].v, rows[1].v, rows[2].v}}));
}

// ST4 is slower than this on most cores.
INGOT_INLINE void storeInterleaved(int8_t* to, const ByteVec (&rows)[4]) {
  const int8x16x2_t evens = vzipq_s8(rows[0].v, rows[2].v), odds = vzipq_s8(rows[1].v, rows[3].v);
  INGOT_UNROLL
  for (int half = 0; half < 2; ++half) {
    vst1q_s8(to + 32 * half, vzip1q_s8(evens.val[half], odds.val[half]));
    vst1q_s8(to + 32 * half + 16, vzip2q_s8(evens.val[half], odds.val[half]));
  }
}

INGOT_INLINE IntVec addQuadProducts(IntVec sums, IntVec inputs, IntVec weights) {
  const int8x16_t x = vreinterpretq_s8_s32(inputs.v), w = vreinterpretq_s8_s32(weights.v);
#if defined(INGOT_HAS_DOTPROD)
  return {vdotq_s32(sums.v, x, w)};
#else
  const int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(w)));
  return sums + IntVec{vpaddq_s32(low, vpaddlq_s16(vmull_high_s8(x, w)))};
#endif
}

INGOT_INLINE void finishQuadSums(IntVec&) {}

}  // namespace INGOT_VARIANT
}  // namespace ingot
