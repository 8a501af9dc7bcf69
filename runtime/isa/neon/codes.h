// Packed codes for NEON.
#pragma once

#include "../quads.h"
#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct Codes {
  uint32x4_t words;
};

INGOT_INLINE Codes loadCodes(const uint8_t* from) { return {vreinterpretq_u32_u8(vld1q_u8(from))}; }

template <int Shift>
INGOT_INLINE uint32x4_t masked(Codes codes, uint32_t mask) {
  return vandq_u32(vshlq_u32(codes.words, vdupq_n_s32(-Shift)), vdupq_n_u32(mask));
}

template <int Bits, int Shift>
INGOT_INLINE Vec codeAt(Codes codes) {
  return {vcvtq_f32_u32(masked<Shift>(codes, (1 << Bits) - 1))};
}

template <int Shift>
INGOT_INLINE Vec levelAt(Codes codes, const float* levels) {
  const uint32x4_t bytes =
      vmlaq_n_u32(vdupq_n_u32(0x03020100), masked<Shift>(codes, 15), 0x04040404);
  return {vreinterpretq_f32_s8(
      lookUp64(vdupq_n_s8(0), at<int8_t>(levels), vreinterpretq_u8_u32(bytes)))};
}

INGOT_INLINE void storeAsBytes(int8_t* to, Vec x) {
  IntVec{vcvtq_s32_f32(x.lanes)}.storeClamped<-128, 127>(to);
}

// Both sides of the product are signed.
template <int Bits>
class CodeSums {
 public:
  static constexpr int kLowered = Bits == 8 ? 128 : 0;

  template <int Shift>
  static INGOT_INLINE IntVec weights(Codes codes) {
    const uint32x4_t own = masked<Shift>(codes, 0x01010101u * ((1 << Bits) - 1));
    return {vreinterpretq_s32_u32(veorq_u32(own, vdupq_n_u32(0x01010101u * kLowered)))};
  }
  static INGOT_INLINE IntVec inputs(const int8_t* from) {
    return IntVec::splat(read(at<int32_t>(from)));
  }

  INGOT_INLINE void start(const int32_t* first) { sums_ = IntVec::splat(read(first)); }
  INGOT_INLINE Vec finish(const int32_t*) const { return {vcvtq_f32_s32(sums_.v)}; }
  INGOT_INLINE void add(IntVec four, IntVec factors) {
    sums_ = addQuadProducts(sums_, factors, four);
  }

 private:
  IntVec sums_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
