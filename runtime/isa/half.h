// Loads a vector of finite f16 numbers as floats.
#pragma once

#include "vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_INLINE float widenHalf(uint16_t bits) {
#if defined(__arm__) && defined(__ARM_FP) && (__ARM_FP & 2) && defined(__GNUC__)
  float wide;
  __asm__("vcvtb.f32.f16 %0, %1" : "=t"(wide) : "t"(bitCast<float>(uint32_t{bits})));
  return wide;
#else
  // A subnormal is read with a leading one, which is then taken away.
  const uint32_t subnormal = (bits & 0x7C00) == 0 ? ~0u : 0u;
  const uint32_t size = ((bits & 0x7FFFu) << 13) + 0x38000000u + (subnormal & 0x00800000u);
  const float magnitude = bitCast<float>(size) - bitCast<float>(subnormal & 0x38800000u);
  return bitCast<float>(bitCast<uint32_t>(magnitude) | (bits & 0x8000u) << 16);
#endif
}

// Whether load() is one instruction, which is also right for infinities and NaN.
#if (defined(INGOT_ISA_AVX2) && defined(__GNUC__)) || defined(INGOT_ISA_NEON)
constexpr bool kLoadsAnyHalf = true;
#else
constexpr bool kLoadsAnyHalf = false;
#endif

template <int N = kLanes>
INGOT_INLINE Vec load(const uint16_t* from) {
  static_assert(N == kLanes, "packed weights fill whole vectors");
#if defined(INGOT_ISA_AVX512)
  return {_mm512_cvtph_ps(_mm256_loadu_si256(at<__m256i>(from)))};
#elif defined(INGOT_ISA_AVX2) && defined(__GNUC__)
  // Every processor with AVX2 has this instruction, but the compiler's flags need not say so.
  Vec wide;
  const __m128i halves = _mm_loadu_si128(at<__m128i>(from));
  __asm__("vcvtph2ps {%1, %0|%0, %1}" : "=x"(wide.lanes) : "xm"(halves));
  return wide;
#elif defined(INGOT_ISA_NEON)
  return {vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(at<uint8_t>(from))))};
#else
  float wide[N];
  for (int i = 0; i < N; ++i) wide[i] = widenHalf(read(from + i));
  return load<N>(wide);
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
