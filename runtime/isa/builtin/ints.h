// Integer vectors on built-in vectors.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct IntVec {
  static constexpr int kLanes = INGOT_LANES;
  Ints v;

  static INGOT_INLINE IntVec splat(int32_t value) { return {Ints{} + value}; }
  static INGOT_INLINE IntVec load(const int32_t* from) { return {vectorAt<Ints>(from)}; }
  static INGOT_INLINE IntVec load(const int16_t* from) { return {Instructions::ints(from)}; }
  static INGOT_INLINE IntVec load(const int8_t* from) { return {Instructions::ints(from)}; }
  INGOT_INLINE void store(int32_t* to) const { memcpy(to, &v, sizeof v); }

  template <int Low, int High, class T>
  INGOT_INLINE void storeClamped(T* to) const {
    Instructions::storeClamped<Low, High>(to, v);
  }
  INGOT_INLINE IntVec clamp(int low, int high) const {
    return {Instructions::clamp(v, splat(low).v, splat(high).v)};
  }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    return clamp(Low, High);
  }

  INGOT_INLINE IntVec operator+(IntVec other) const { return wrap(bits() + other.bits()); }
  INGOT_INLINE IntVec operator-(IntVec other) const { return wrap(bits() - other.bits()); }
  INGOT_INLINE IntVec operator*(IntVec other) const { return wrap(bits() * other.bits()); }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    return wrap(bits() << Bits);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const { return wrap(bits() << count.bits()); }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    return {v >> Bits};
  }
  INGOT_INLINE IntVec shiftRight(int count) const { return {v >> count}; }

  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    return IntVec{Instructions::shiftedProduct<32, 0x80000000>(v, multiplier.v)} + splat(Zero);
  }
  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    return {Instructions::shiftedProduct<31, (Rounds ? 1 << 30 : 0)>(v, multiplier.v)};
  }
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    if constexpr (Instructions::kShiftsByLane) {
      return (IntVec{v >> (count.v - 1)} + splat(2 * Zero + 1)).template shiftRight<1>();
    } else {
      const Floats power = as<Floats>((127 + 31 - count.v) << 23);
      return highProduct<true>({__builtin_convertvector(power, Ints)}) + splat(Zero);
    }
  }
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    return highProduct<Rounds>(multiplier).template shiftRounded<Zero>(count);
  }

 private:
  INGOT_INLINE Words bits() const { return as<Words>(v); }
  static INGOT_INLINE IntVec wrap(Words value) { return {as<Ints>(value)}; }
};

struct ByteVec {
  static constexpr int kLanes = sizeof(Bytes);
  Bytes v;

  static INGOT_INLINE ByteVec splat(int8_t value) { return {Bytes{} + value}; }
  static INGOT_INLINE ByteVec load(const int8_t* from) { return {vectorAt<Bytes>(from)}; }
  INGOT_INLINE void store(int8_t* to) const { memcpy(to, &v, sizeof v); }
  INGOT_INLINE ByteVec max(ByteVec other) const { return {v > other.v ? v : other.v}; }

  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    int8_t bytes[kLanes];
    store(bytes);
    Instructions::lookUp(table, bytes);
    return load(bytes);
  }
};

// Adds two products of int16 to each lane.
INGOT_INLINE IntVec addPairProducts(IntVec sums, Shorts a, Shorts b) {
  return sums + IntVec{Instructions::pairProducts(a, b)};
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
