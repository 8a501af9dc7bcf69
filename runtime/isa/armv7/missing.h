// The intrinsics that only AArch64 is sure to have, under their own names.
#pragma once

#include <arm_neon.h>
#include <math.h>

namespace ingot {
inline namespace INGOT_VARIANT {

// NOLINTBEGIN(readability-identifier-naming)
#define INGOT_HALF_OF(vector, lane) ((lane) < 4 ? vget_low_s16(vector) : vget_high_s16(vector))
#define vmlal_laneq_s16(sums, a, b, lane) \
  vmlal_lane_s16(sums, a, INGOT_HALF_OF(b, lane), (lane) % 4)
#define vmlal_high_laneq_s16(sums, a, b, lane) vmlal_laneq_s16(sums, vget_high_s16(a), b, lane)
#if !defined(__ARM_FEATURE_FMA)
#define vfmaq_f32 vmlaq_f32
#endif

INGOT_INLINE int32x4_t vmlal_high_s16(int32x4_t sums, int16x8_t a, int16x8_t b) {
  return vmlal_s16(sums, vget_high_s16(a), vget_high_s16(b));
}
INGOT_INLINE int16x8_t vmull_high_s8(int8x16_t a, int8x16_t b) {
  return vmull_s8(vget_high_s8(a), vget_high_s8(b));
}
INGOT_INLINE int32x4_t vpaddq_s32(int32x4_t a, int32x4_t b) {
  return vcombine_s32(vpadd_s32(vget_low_s32(a), vget_high_s32(a)),
                      vpadd_s32(vget_low_s32(b), vget_high_s32(b)));
}
INGOT_INLINE float32x4_t vpaddq_f32(float32x4_t a, float32x4_t b) {
  return vcombine_f32(vpadd_f32(vget_low_f32(a), vget_high_f32(a)),
                      vpadd_f32(vget_low_f32(b), vget_high_f32(b)));
}
INGOT_INLINE int8x16_t vzip1q_s8(int8x16_t a, int8x16_t b) { return vzipq_s8(a, b).val[0]; }
INGOT_INLINE int8x16_t vzip2q_s8(int8x16_t a, int8x16_t b) { return vzipq_s8(a, b).val[1]; }
INGOT_INLINE float32x4_t vzip1q_f32(float32x4_t a, float32x4_t b) { return vzipq_f32(a, b).val[0]; }
INGOT_INLINE float32x4_t vzip2q_f32(float32x4_t a, float32x4_t b) { return vzipq_f32(a, b).val[1]; }

// NEON has only estimates of these two, and quantizing needs the exact quotient.
INGOT_INLINE float32x4_t vdivq_f32(float32x4_t a, float32x4_t b) {
  return float32x4_t{a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}
INGOT_INLINE float32x4_t vsqrtq_f32(float32x4_t x) {
  return float32x4_t{sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

#if !defined(__ARM_FEATURE_DIRECTED_ROUNDING)
// From 2^23 on, floats have no fraction.
INGOT_INLINE float32x4_t roundedToEven(float32x4_t x) {
  const float32x4_t whole = vdupq_n_f32(8388608);
  const float32x4_t size = vsubq_f32(vaddq_f32(vabsq_f32(x), whole), whole);
  return vbslq_f32(vshrq_n_u32(vcaltq_f32(x, whole), 1), size, x);
}
INGOT_INLINE float32x4_t roundedDown(float32x4_t x) {
  const float32x4_t nearest = roundedToEven(x);
  return vbslq_f32(vcltq_f32(x, nearest), vsubq_f32(nearest, vdupq_n_f32(1)), nearest);
}
#define vrndnq_f32 roundedToEven
#define vrndmq_f32 roundedDown
#define vrndpq_f32(x) vnegq_f32(roundedDown(vnegq_f32(x)))
#endif
// NOLINTEND(readability-identifier-naming)

// Where an index is under 64, the table's entry takes the place of the one found so far.
INGOT_INLINE int8x16_t lookUp64(int8x16_t found, const int8_t* table, uint8x16_t index) {
  INGOT_UNROLL
  for (int half = 0; half < 2; ++half, table += 32, index = vsubq_u8(index, vdupq_n_u8(32))) {
    const int8x8x4_t entries{
        {vld1_s8(table), vld1_s8(table + 8), vld1_s8(table + 16), vld1_s8(table + 24)}};
    const int8x16_t own = vreinterpretq_s8_u8(index);
    found = vcombine_s8(vtbx4_s8(vget_low_s8(found), entries, vget_low_s8(own)),
                        vtbx4_s8(vget_high_s8(found), entries, vget_high_s8(own)));
  }
  return found;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
