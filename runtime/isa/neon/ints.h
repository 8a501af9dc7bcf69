// Integer vectors for NEON.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct IntVec {
  static constexpr int kLanes = 4;
  int32x4_t v;

  static INGOT_INLINE IntVec splat(int32_t value) { return {vdupq_n_s32(value)}; }
  static INGOT_INLINE IntVec load(const int32_t* from) {
    return {vreinterpretq_s32_s8(vld1q_s8(at<int8_t>(from)))};
  }
  static INGOT_INLINE IntVec load(const int16_t* from) {
    return {vmovl_s16(vreinterpret_s16_s8(vld1_s8(at<int8_t>(from))))};
  }
  static INGOT_INLINE IntVec load(const int8_t* from) {
    int32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return {vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(bytes)))))};
  }
  INGOT_INLINE void store(int32_t* to) const { vst1q_s8(at<int8_t>(to), vreinterpretq_s8_s32(v)); }

  template <int Low, int High>
  INGOT_INLINE void storeClamped(int8_t* to) const {
    const int16x4_t halves = vqmovn_s32(v);
    int8x8_t packed = vqmovn_s16(vcombine_s16(halves, vdup_n_s16(0)));
    if constexpr (Low > -128) packed = vmax_s8(packed, vdup_n_s8(Low));
    if constexpr (High < 127) packed = vmin_s8(packed, vdup_n_s8(High));
    const int32_t bytes = vget_lane_s32(vreinterpret_s32_s8(packed), 0);
    memcpy(to, &bytes, sizeof bytes);
  }
  template <int Low, int High>
  INGOT_INLINE void storeClamped(int16_t* to) const {
    vst1_s8(at<int8_t>(to), vreinterpret_s8_s16(vmovn_s32(clamp<Low, High>().v)));
  }
  INGOT_INLINE IntVec clamp(int low, int high) const {
    return {vminq_s32(vmaxq_s32(v, splat(low).v), splat(high).v)};
  }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    return clamp(Low, High);
  }

  INGOT_INLINE IntVec operator+(IntVec other) const { return {vaddq_s32(v, other.v)}; }
  INGOT_INLINE IntVec operator-(IntVec other) const { return {vsubq_s32(v, other.v)}; }
  INGOT_INLINE IntVec operator*(IntVec other) const { return {vmulq_s32(v, other.v)}; }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    return {Bits == 0 ? v : vshlq_s32(v, splat(Bits).v)};
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    return {vshlq_s32(v, splat(-Bits).v)};
  }
  INGOT_INLINE IntVec shiftRight(int bits) const { return {vshlq_s32(v, splat(-bits).v)}; }

  // SQRDMULH doubles its product, which is why multipliers are even.
  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    return IntVec{vqrdmulhq_s32(v, vshrq_n_s32(multiplier.v, 1))} + splat(Zero);
  }

  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    return {Rounds ? vqrdmulhq_s32(v, multiplier.v) : vqdmulhq_s32(v, multiplier.v)};
  }
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    return IntVec{vrshlq_s32(v, vnegq_s32(count.v))} + splat(Zero);
  }
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    return highProduct<Rounds>(multiplier).template shiftRounded<Zero>(count);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const { return {vshlq_s32(v, count.v)}; }
};

#if defined(__aarch64__)
// Where an index is under 64, the table's entry takes the place of the one found so far.
INGOT_INLINE int8x16_t lookUp64(int8x16_t found, const int8_t* table, uint8x16_t index) {
  return vqtbx4q_s8(found, vld1q_s8_x4(table), index);
}
#endif

struct ByteVec {
  static constexpr int kLanes = 16;
  int8x16_t v;

  static INGOT_INLINE ByteVec splat(int8_t value) { return {vdupq_n_s8(value)}; }
  static INGOT_INLINE ByteVec load(const int8_t* from) { return {vld1q_s8(from)}; }
  INGOT_INLINE void store(int8_t* to) const { vst1q_s8(to, v); }
  INGOT_INLINE ByteVec max(ByteVec other) const { return {vmaxq_s8(v, other.v)}; }

  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    uint8x16_t index = vreinterpretq_u8_s8(v);
    int8x16_t found = v;
    INGOT_UNROLL
    for (int first = 0; first < 256; first += 64, index = vsubq_u8(index, vdupq_n_u8(64)))
      found = lookUp64(found, table + first, index);
    return {found};
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
