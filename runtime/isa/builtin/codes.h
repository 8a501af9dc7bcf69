// Packed codes on built-in vectors.
#pragma once

#include "../quads.h"
#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

using Codes = IntVec;

INGOT_INLINE Codes loadCodes(const uint8_t* from) { return {vectorAt<Ints>(from)}; }

template <int Bits, int Shift>
INGOT_INLINE Vec codeAt(Codes codes) {
  return {__builtin_convertvector(codes.v >> Shift & ((1 << Bits) - 1), Floats)};
}

template <int Shift>
INGOT_INLINE Vec levelAt(Codes codes, const float* levels) {
  Floats picked{};
  INGOT_UNROLL
  for (int i = 0; i < kLanes; ++i) picked[i] = read(levels + (codes.v[i] >> Shift & 15));
  return {picked};
}

INGOT_INLINE void storeAsBytes(int8_t* to, Vec x) {
  IntVec{__builtin_convertvector(x.lanes, Ints)}.storeClamped<-128, 127>(to);
}

template <int Bits>
class CodeSums {
 public:
  static constexpr int kLowered = 0;

  template <int Shift>
  static INGOT_INLINE Codes weights(Codes codes) {
    return {as<Ints>(as<Words>(codes.v) >> Shift & 0x01010101u * ((1 << Bits) - 1))};
  }
  static INGOT_INLINE IntVec inputs(const int8_t* from) {
    return IntVec::splat(vectorAt<int32_t>(from));
  }

  INGOT_INLINE void start(const int32_t* first) { sums_ = IntVec::splat(read(first)); }
  INGOT_INLINE Vec finish(const int32_t*) const {
    return {__builtin_convertvector(sums_.v, Floats)};
  }
  INGOT_INLINE void add(Codes four, IntVec factors) {
    sums_ = addQuadProducts(sums_, four, factors);
  }

 private:
  IntVec sums_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
