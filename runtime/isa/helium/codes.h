// Vectors of packed codes for Helium.
#pragma once

#include "../ints.h"
#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

using Codes = IntVec;

INGOT_INLINE Codes loadCodes(const uint8_t* from) { return IntVec::load(at<int32_t>(from)); }

template <int Shift>
INGOT_INLINE Codes masked(Codes codes, int32_t mask) {
  return {codes.shiftRight<Shift>().v & IntVec::splat(mask).v};
}

INGOT_INLINE Vec floatsOf(IntVec x) {
  Vec result;
  __asm__("vcvt.f32.s32 %q0, %q1" : "=w"(result.lanes) : "w"(x.v));
  return result;
}

template <int Bits, int Shift>
INGOT_INLINE Vec codeAt(Codes codes) {
  return floatsOf(masked<Shift>(codes, (1 << Bits) - 1));
}

template <int Shift>
INGOT_INLINE Vec levelAt(Codes codes, const float* levels) {
  Vec result;
  __asm__("vldrw.u32 %q0, [%1, %q2, uxtw #2]"
          : "=&w"(result.lanes)
          : "r"(levels), "w"(masked<Shift>(codes, 15).v));
  return result;
}

INGOT_INLINE void storeAsBytes(int8_t* to, Vec x) {
  IntVec whole;
  __asm__("vcvt.s32.f32 %q0, %q1" : "=w"(whole.v) : "w"(x.lanes));
  whole.storeClamped<-128, 127>(to);
}

template <int Bits>
class CodeSums {
 public:
  static constexpr int kLowered = 0;

  template <int Shift>
  static INGOT_INLINE Codes weights(Codes codes) {
    return masked<Shift>(codes, static_cast<int32_t>(0x01010101u * ((1 << Bits) - 1)));
  }
  static INGOT_INLINE const int8_t* inputs(const int8_t* from) { return from; }

  INGOT_INLINE void start(const int32_t* first) { sums_ = IntVec::splat(read(first)); }
  INGOT_INLINE Vec finish(const int32_t*) const { return floatsOf(sums_); }

  INGOT_INLINE void add(Codes four, const int8_t* factors) {
    addByte<0>(four, factors), addByte<1>(four, factors), addByte<2>(four, factors),
        addByte<3>(four, factors);
  }

 private:
  template <int Byte>
  INGOT_INLINE void addByte(Codes four, const int8_t* factors) {
    __asm__("vmla.s32 %q0, %q1, %2"
            : "+w"(sums_.v)
            : "w"(masked<8 * Byte>(four, 255).v), "r"(int{read(factors + Byte)}));
  }

  IntVec sums_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
