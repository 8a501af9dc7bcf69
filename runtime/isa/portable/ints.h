// Integer vectors of one lane.
#pragma once

#include "../select.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Sums and products wrap around.
struct IntVec {
  static constexpr int kLanes = 1;
  int32_t v;

  static INGOT_INLINE IntVec splat(int32_t value) { return {value}; }
  static INGOT_INLINE IntVec load(const int32_t* from) { return {read(from)}; }
  static INGOT_INLINE IntVec load(const int16_t* from) { return {read(from)}; }
  static INGOT_INLINE IntVec load(const int8_t* from) { return {read(from)}; }
  // Of whole numbers. Only the instruction sets that run sliding_depthwise.h need it.
  static INGOT_INLINE IntVec load(const float* from) { return {static_cast<int32_t>(read(from))}; }
  INGOT_INLINE void store(int32_t* to) const { write(to, v); }

  template <int Low, int High, class T>
  INGOT_INLINE void storeClamped(T* to) const {
    write(to, static_cast<T>(clamp<Low, High>().v));
  }
  INGOT_INLINE IntVec clamp(int low, int high) const {
    return {v < low ? low : v > high ? high : v};
  }
  template <int Low, int High>
  INGOT_INLINE IntVec clamp() const {
    return clamp(Low, High);
  }

  INGOT_INLINE IntVec operator+(IntVec other) const { return wrap(bits() + other.bits()); }
  // Only the instruction sets that run winograd.h need it.
  INGOT_INLINE IntVec operator-(IntVec other) const { return wrap(bits() - other.bits()); }
  INGOT_INLINE IntVec operator*(IntVec other) const { return wrap(bits() * other.bits()); }
  template <int Bits>
  INGOT_INLINE IntVec shiftLeft() const {
    return wrap(bits() << Bits);
  }
  template <int Bits>
  INGOT_INLINE IntVec shiftRight() const {
    return {v >> Bits};
  }
  INGOT_INLINE IntVec shiftRight(int bits) const { return {v >> bits}; }

  // Zero + v * multiplier / 2^32, rounded half up. The multiplier is even and not negative.
  template <int Zero>
  INGOT_INLINE IntVec scale(IntVec multiplier) const {
    return {static_cast<int32_t>((int64_t{v} * multiplier.v + 0x80000000LL) >> 32) + Zero};
  }

  // v * multiplier / 2^31, rounded half up or else down. The multiplier is not negative.
  template <bool Rounds>
  INGOT_INLINE IntVec highProduct(IntVec multiplier) const {
    return {static_cast<int32_t>((int64_t{v} * multiplier.v + (Rounds ? 1 << 30 : 0)) >> 31)};
  }
  // Zero + v / 2^count, rounded half up. The count is from 1 to 31.
  template <int Zero>
  INGOT_INLINE IntVec shiftRounded(IntVec count) const {
    return (IntVec{v >> (count.v - 1)} + splat(2 * Zero + 1)).template shiftRight<1>();
  }
  // Both of those.
  template <bool Rounds, int Zero>
  INGOT_INLINE IntVec shiftedProduct(IntVec multiplier, IntVec count) const {
    return highProduct<Rounds>(multiplier).template shiftRounded<Zero>(count);
  }
  INGOT_INLINE IntVec shiftLeft(IntVec count) const { return wrap(bits() << count.v); }

 private:
  INGOT_INLINE uint32_t bits() const { return static_cast<uint32_t>(v); }
  static INGOT_INLINE IntVec wrap(uint32_t value) { return {static_cast<int32_t>(value)}; }
};

// Loads and stores need no alignment.
struct ByteVec {
  static constexpr int kLanes = 1;
  int8_t v;

  static INGOT_INLINE ByteVec splat(int8_t value) { return {value}; }
  static INGOT_INLINE ByteVec load(const int8_t* from) { return {read(from)}; }
  INGOT_INLINE void store(int8_t* to) const { write(to, v); }
  INGOT_INLINE ByteVec max(ByteVec other) const { return v > other.v ? *this : other; }

  // The table has 256 entries, in the order of the lanes' bits read as unsigned.
  INGOT_INLINE ByteVec lookUp(const int8_t* table) const {
    return load(table + static_cast<uint8_t>(v));
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
