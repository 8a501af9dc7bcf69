// Floats of 16 bits and fewer, and integers of 4 and 2, which take a byte each in memory.
#pragma once

#include "scalar.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// What a format does at its limits.
enum class Specials {
  kIeee,          // The highest exponent is for infinities and NaNs.
  kNanOnly,       // All ones is NaN.
  kUnsignedZero,  // Negative zero is NaN.
  kNone,          // It saturates.
};

template <class Bits, int Exponent, int Fraction, int Bias, Specials Kind>
struct SmallFloat {
  static constexpr int kShift = 23 - Fraction, kWidth = Exponent + Fraction;
  static constexpr uint32_t kSign = 1u << kWidth, kOnes = kSign - 1;
  static constexpr uint32_t kInfinity = kOnes >> Fraction << Fraction;
  static constexpr uint32_t kLargest = Kind == Specials::kIeee      ? kInfinity - 1
                                       : Kind == Specials::kNanOnly ? kOnes - 1
                                                                    : kOnes;
  static constexpr uint32_t kRebias = uint32_t{127 - Bias} << 23, kLeastNormal = 1u << 23;
  static constexpr uint32_t kFloatInfinity = 0x7F800000;

  static INGOT_INLINE float decode(Bits bits) {
    const uint32_t size = bits & kOnes, sign = (bits & kSign) << (31 - kWidth);
    uint32_t wide = (size << kShift) + kRebias;
    if (Bias != 127 && size >> Fraction == 0) {
      const float leading = bitCast<float>(kRebias + kLeastNormal);
      wide = bitCast<uint32_t>(bitCast<float>(wide + kLeastNormal) - leading);
    }
    if (size > kLargest) wide = size << kShift | kFloatInfinity;
    if (Kind == Specials::kUnsignedZero && bits == kSign) wide = 0x7FC00000;
    return bitCast<float>(wide | sign);
  }

  // Rounds to the nearest even.
  static Bits encode(float x) {
    const uint32_t wide = bitCast<uint32_t>(x) & 0x7FFFFFFF;
    const uint32_t sign = bitCast<uint32_t>(x) >> 31 << kWidth;
    uint32_t size = 0;
    if (Bias != 127 && wide < kRebias + kLeastNormal) {
      // The last bit of this sum is worth the least subnormal, so the addition rounds.
      constexpr uint32_t kMagic = kRebias + (uint32_t{kShift + 1} << 23);
      size = bitCast<uint32_t>(bitCast<float>(wide) + bitCast<float>(kMagic)) - kMagic;
    } else {
      size = (wide - kRebias + (1u << (kShift - 1)) - 1 + (wide >> kShift & 1)) >> kShift;
    }
    if (size > kLargest) return static_cast<Bits>(beyond(sign, wide > kFloatInfinity));
    return static_cast<Bits>(Kind == Specials::kUnsignedZero && size == 0 ? 0 : sign | size);
  }

  // Rounding to odd first keeps the second rounding right.
  static Bits encode(double x) {
    const float near = static_cast<float>(x);
    uint32_t bits = bitCast<uint32_t>(near);
    if (scalar::abs(x) < scalar::abs(static_cast<double>(near))) bits = (bits - 1) | 1;
    if (scalar::abs(x) > scalar::abs(static_cast<double>(near))) bits |= 1;
    return encode(bitCast<float>(bits));
  }

  template <class Integer>
  static Bits encode(Integer x) {
    return encode(static_cast<float>(x));
  }

 private:
  static uint32_t beyond(uint32_t sign, bool isNan) {
    if (Kind == Specials::kIeee) return sign | kInfinity | uint32_t{isNan} << (Fraction - 1);
    return Kind == Specials::kUnsignedZero || (Kind == Specials::kNone && isNan) ? kSign
                                                                                 : sign | kOnes;
  }
};

using F16 = SmallFloat<uint16_t, 5, 10, 15, Specials::kIeee>;
using BF16 = SmallFloat<uint16_t, 8, 7, 127, Specials::kIeee>;
using F8E5M2 = SmallFloat<uint8_t, 5, 2, 15, Specials::kIeee>;
using F8E5M2FNUZ = SmallFloat<uint8_t, 5, 2, 16, Specials::kUnsignedZero>;
using F8E4M3FN = SmallFloat<uint8_t, 4, 3, 7, Specials::kNanOnly>;
using F8E4M3FNUZ = SmallFloat<uint8_t, 4, 3, 8, Specials::kUnsignedZero>;
using F4E2M1 = SmallFloat<uint8_t, 2, 1, 1, Specials::kNone>;

// A bare exponent.
struct F8E8M0 {
  static float decode(uint8_t bits) {
    return bitCast<float>(uint32_t{bits} << 23 | uint32_t{bits == 0 || bits == 255} << 22);
  }
  template <class T>
  static uint8_t encode(T x) {
    const uint32_t size = bitCast<uint32_t>(static_cast<float>(x)) & 0x7FFFFFFF;
    if (size < 0x00600000) return 0;
    return static_cast<uint8_t>(size >= 0x7F800000 ? 255 : (size + 0x00400000) >> 23);
  }
};

// An integer wraps and a float saturates, as in every cast.
template <class Byte, int Bits>
struct SmallInt {
  static constexpr int kLowest = scalar::kIsSigned<Byte> ? -(1 << (Bits - 1)) : 0;
  static constexpr int kMask = (1 << Bits) - 1;

  template <class T>
  static Byte encode(T x) {
    int value = scalar::cast<int8_t>(x);
    if constexpr (scalar::kIsFloat<T>) value = lesser(greater(value, kLowest), kLowest + kMask);
    return static_cast<Byte>(((value - kLowest) & kMask) + kLowest);
  }
  static Byte decode(Byte x) { return encode(x); }
};

using I4 = SmallInt<int8_t, 4>;
using U4 = SmallInt<uint8_t, 4>;
using I2 = SmallInt<int8_t, 2>;
using U2 = SmallInt<uint8_t, 2>;

}  // namespace INGOT_VARIANT
}  // namespace ingot
