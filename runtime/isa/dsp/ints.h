// Integer vectors for the DSP extension of Cortex-M: one int32, or four bytes in a word.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct IntVec {
  static constexpr int kLanes = 1;
  int32_t v;

  static INGOT_INLINE IntVec splat(int32_t value) { return {value}; }
  static INGOT_INLINE IntVec load(const int32_t* from) { return {read(from)}; }
  static INGOT_INLINE IntVec load(const int16_t* from) { return {read(from)}; }
  static INGOT_INLINE IntVec load(const int8_t* from) { return {read(from)}; }
  INGOT_INLINE void store(int32_t* to) const { write(to, v); }

  template <int Low, int High, class T>
  INGOT_INLINE void storeClamped(T* to) const {
    write(to, static_cast<T>(clamp<Low, High>().v));
  }
  INGOT_INLINE IntVec clamp(int low, int high) const { return {lesser(greater(v, low), high)}; }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    constexpr int kBits = Low >= -128 && High <= 127 ? 8 : 16, kHalf = 1 << (kBits - 1);
    int32_t result;
    if constexpr (Low == 0) {
      result = static_cast<int32_t>(__builtin_arm_usat(v, kBits - 1));
    } else {
      result = __builtin_arm_ssat(v, kBits);
      if constexpr (Low > -kHalf) result = greater(result, Low);
    }
    if constexpr (High < kHalf - 1) result = lesser(result, High);
    return {result};
  }

  INGOT_INLINE IntVec operator+(IntVec other) const {
    IntVec sum;
    __builtin_add_overflow(v, other.v, &sum.v);
    return sum;
  }
  INGOT_INLINE IntVec operator*(IntVec other) const {
    IntVec product;
    __builtin_mul_overflow(v, other.v, &product.v);
    return product;
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    return *this * splat(1 << Bits);
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    return {v >> Bits};
  }
  INGOT_INLINE IntVec shiftRight(int bits) const { return {v >> bits}; }

  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    IntVec result;
    __asm__("smmlar %0, %1, %2, %3" : "=r"(result.v) : "r"(v), "r"(multiplier.v), "r"(Zero));
    return result;
  }

  // Doubled, most multipliers read as 2^32 too little, for which adding v makes up.
  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    const IntVec doubled = multiplier + multiplier;
    const int32_t missing = v & doubled.v >> 31;
    IntVec result;
    if constexpr (Rounds) {
      __asm__("smmlar %0, %1, %2, %3" : "=r"(result.v) : "r"(v), "r"(doubled.v), "r"(missing));
    } else {
      __asm__("smmla %0, %1, %2, %3" : "=r"(result.v) : "r"(v), "r"(doubled.v), "r"(missing));
    }
    return result;
  }
  // The carry is the last bit that is shifted out.
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    IntVec result;
    if constexpr (Zero < -256 || Zero > 255) {
      result = shiftRounded<0>(count) + splat(Zero);
    } else if constexpr (Zero >= 0) {
      __asm__("asrs %0, %1, %2\n adc %0, %0, %3"
              : "=r"(result.v)
              : "r"(v), "r"(count.v), "n"(Zero)
              : "cc");
    } else {
      __asm__("asrs %0, %1, %2\n sbc %0, %0, %3"
              : "=r"(result.v)
              : "r"(v), "r"(count.v), "n"(~Zero)
              : "cc");
    }
    return result;
  }
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    return highProduct<Rounds>(multiplier).template shiftRounded<Zero>(count);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const {
    return {static_cast<int32_t>(static_cast<uint32_t>(v) << count.v)};
  }
};

// Two aligned words of the weights, which it moves past.
INGOT_INLINE void loadTwo(const int8_t*& from, IntVec& first, IntVec& second) {
  __asm__ volatile("ldrd %0, %1, [%2], #8" : "=&r"(first.v), "=&r"(second.v), "+r"(from));
}

struct ByteVec {
  static constexpr int kLanes = 4;
  uint32_t v;

  static INGOT_INLINE ByteVec splat(int8_t value) {
    return {static_cast<uint8_t>(value) * uint32_t{0x01010101}};
  }
  static INGOT_INLINE ByteVec load(const int8_t* from) {
    ByteVec result;
    __builtin_memcpy(&result.v, from, 4);
    return result;
  }
  INGOT_INLINE void store(int8_t* to) const { __builtin_memcpy(to, &v, 4); }

  INGOT_INLINE ByteVec max(ByteVec other) const {
    ByteVec result;
    __asm__("ssub8 %0, %1, %2\n sel %0, %1, %2" : "=&r"(result.v) : "r"(v), "r"(other.v) : "cc");
    return result;
  }
  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    const uint8_t* entries = at<uint8_t>(table);
    uint32_t result = 0;
    INGOT_UNROLL
    for (int bit = 0; bit < 32; bit += 8) result |= uint32_t{entries[(v >> bit) & 255]} << bit;
    return {result};
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
