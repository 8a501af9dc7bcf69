// Integer vectors for Helium. In assembly, since <arm_mve.h> takes seconds to compile.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

typedef int32_t HeliumWords __attribute__((vector_size(16)));
typedef int32_t HeliumStoredWords __attribute__((vector_size(16), aligned(4), may_alias));
typedef int8_t HeliumBytes __attribute__((vector_size(16)));
typedef int8_t HeliumStoredBytes __attribute__((vector_size(16), aligned(1), may_alias));

struct IntVec {
  static constexpr int kLanes = 4;
  HeliumWords v;

  static INGOT_INLINE IntVec splat(int32_t value) {
    IntVec result;
    __asm__("vdup.32 %q0, %1" : "=w"(result.v) : "r"(value));
    return result;
  }
  static INGOT_INLINE IntVec load(const int32_t* from) {
    return {*reinterpret_cast<const HeliumStoredWords*>(from)};
  }
  static INGOT_INLINE IntVec load(const int16_t* from) {
    IntVec result;
    __asm__("vldrh.s32 %q0, [%1]" : "=w"(result.v) : "l"(from), "m"(*at<char[8]>(from)));
    return result;
  }
  static INGOT_INLINE IntVec load(const int8_t* from) {
    IntVec result;
    __asm__("vldrb.s32 %q0, [%1]" : "=w"(result.v) : "l"(from), "m"(*at<char[4]>(from)));
    return result;
  }
  INGOT_INLINE void store(int32_t* to) const { *reinterpret_cast<HeliumStoredWords*>(to) = v; }

  template <int Low, int High>
  INGOT_INLINE void storeClamped(int8_t* to) const {
    __asm__("vstrb.32 %q1, [%2]" : "=m"(*at<char[4]>(to)) : "w"(clamp<Low, High>().v), "l"(to));
  }
  template <int Low, int High>
  INGOT_INLINE void storeClamped(int16_t* to) const {
    __asm__("vstrh.32 %q1, [%2]" : "=m"(*at<char[8]>(to)) : "w"(clamp<Low, High>().v), "l"(to));
  }
  INGOT_INLINE IntVec clamp(int low, int high) const {
    IntVec result;
    __asm__("vmax.s32 %q0, %q1, %q2" : "=w"(result.v) : "w"(v), "w"(splat(low).v));
    __asm__("vmin.s32 %q0, %q0, %q1" : "+w"(result.v) : "w"(splat(high).v));
    return result;
  }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    return clamp(Low, High);
  }

  INGOT_INLINE IntVec operator+(IntVec other) const {
    __asm__("vadd.i32 %q0, %q1, %q2" : "=w"(other.v) : "w"(v), "w"(other.v));
    return other;
  }
  INGOT_INLINE IntVec operator*(IntVec other) const {
    __asm__("vmul.i32 %q0, %q1, %q2" : "=w"(other.v) : "w"(v), "w"(other.v));
    return other;
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    IntVec result = *this;
    if constexpr (Bits > 0) __asm__("vshl.i32 %q0, %q0, %1" : "+w"(result.v) : "n"(Bits));
    return result;
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    IntVec result = *this;
    if constexpr (Bits > 0) __asm__("vshr.s32 %q0, %q0, %1" : "+w"(result.v) : "n"(Bits));
    return result;
  }
  INGOT_INLINE IntVec shiftRight(int bits) const {
    IntVec result = *this;
    __asm__("vshl.s32 %q0, %1" : "+w"(result.v) : "r"(-bits));
    return result;
  }

  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    IntVec result;
    __asm__("vrmulh.s32 %q0, %q1, %q2" : "=w"(result.v) : "w"(v), "w"(multiplier.v));
    return Zero == 0 ? result : result + splat(Zero);
  }

  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    IntVec result;
    if constexpr (Rounds) {
      __asm__("vqrdmulh.s32 %q0, %q1, %q2" : "=w"(result.v) : "w"(v), "w"(multiplier.v));
    } else {
      __asm__("vqdmulh.s32 %q0, %q1, %q2" : "=w"(result.v) : "w"(v), "w"(multiplier.v));
    }
    return result;
  }
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    IntVec left, result;
    __asm__("vneg.s32 %q0, %q1" : "=w"(left.v) : "w"(count.v));
    __asm__("vrshl.s32 %q0, %q1, %q2" : "=w"(result.v) : "w"(v), "w"(left.v));
    return Zero == 0 ? result : result + splat(Zero);
  }
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    return highProduct<Rounds>(multiplier).template shiftRounded<Zero>(count);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const {
    __asm__("vshl.s32 %q0, %q1, %q2" : "=w"(count.v) : "w"(v), "w"(count.v));
    return count;
  }
};

struct ByteVec {
  static constexpr int kLanes = 16;
  HeliumBytes v;

  static INGOT_INLINE ByteVec splat(int8_t value) {
    ByteVec result;
    __asm__("vdup.8 %q0, %1" : "=w"(result.v) : "r"(int{value}));
    return result;
  }
  static INGOT_INLINE ByteVec load(const int8_t* from) {
    return {*reinterpret_cast<const HeliumStoredBytes*>(from)};
  }
  INGOT_INLINE void store(int8_t* to) const { *reinterpret_cast<HeliumStoredBytes*>(to) = v; }
  INGOT_INLINE ByteVec max(ByteVec other) const {
    __asm__("vmax.s8 %q0, %q1, %q2" : "=w"(other.v) : "w"(v), "w"(other.v));
    return other;
  }
  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    ByteVec result;
    __asm__("vldrb.u8 %q0, [%1, %q2]" : "=&w"(result.v) : "r"(table), "w"(v));
    return result;
  }
};

// For weights, which nothing writes.
INGOT_INLINE void loadNext(IntVec& vector, const int32_t*& from) {
  __asm__ volatile("vldrw.32 %q0, [%1], #16" : "=w"(vector.v), "+r"(from));
}
INGOT_INLINE void loadNext(ByteVec& vector, const int8_t*& from) {
  __asm__ volatile("vldrb.8 %q0, [%1], #16" : "=w"(vector.v), "+r"(from) : : "memory");
}
INGOT_INLINE void storeNext(ByteVec vector, int8_t*& to) {
  __asm__ volatile("vstrb.8 %q1, [%0], #16" : "+r"(to) : "w"(vector.v) : "memory");
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
