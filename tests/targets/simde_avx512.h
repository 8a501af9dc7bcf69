// Included before generated code, this runs its AVX-512 on a machine with AVX2.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

#include <cstdint>
#include <cstring>

// What SIMDe 0.7 lacks, lane by lane.
template <class Vector, class To, class From, class Source>
Vector convertLanes(Source source) {
  From from[16];
  To to[16];
  std::memcpy(from, &source, sizeof from);
  for (int i = 0; i < 16; ++i) {
    const bool fits = from[i] >= -2147483648.0 && from[i] < 2147483648.0;
    to[i] = fits ? static_cast<To>(from[i]) : static_cast<To>(INT32_MIN);
  }
  Vector result;
  std::memcpy(&result, to, sizeof to);
  return result;
}

inline simde__m512 loadMasked(uint16_t mask, const float* from) {
  float lanes[16] = {};
  for (int i = 0; i < 16; ++i) {
    if (mask >> i & 1) std::memcpy(lanes + i, from + i, sizeof(float));
  }
  return simde_mm512_loadu_ps(lanes);
}

inline void storeMasked(float* to, uint16_t mask, simde__m512 x) {
  float lanes[16];
  simde_mm512_storeu_ps(lanes, x);
  for (int i = 0; i < 16; ++i) {
    if (mask >> i & 1) std::memcpy(to + i, lanes + i, sizeof(float));
  }
}

inline simde__m512 widenHalves(simde__m256i halves) {
  float lanes[16];
  simde_mm256_storeu_ps(lanes, simde_mm256_cvtph_ps(simde_mm256_extracti128_si256(halves, 0)));
  simde_mm256_storeu_ps(lanes + 8, simde_mm256_cvtph_ps(simde_mm256_extracti128_si256(halves, 1)));
  return simde_mm512_loadu_ps(lanes);
}

#define _mm512_maskz_loadu_ps loadMasked
#define _mm512_mask_storeu_ps storeMasked
#define _mm512_cvtph_ps widenHalves
#define _mm512_cvttps_epi32 convertLanes<simde__m512i, int32_t, float>
#define _mm512_cvtepi32_ps convertLanes<simde__m512, float, int32_t>
#define _mm512_cvtepi8_epi32 convertLanes<simde__m512i, int32_t, int8_t>
#undef _mm512_madd_epi16  // Its alias has the wrong parameters.
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define __m512 simde__m512
#define __m512i simde__m512i

#define __AVX512F__ 1
#define __AVX512BW__ 1
#define __AVX512DQ__ 1
#if defined(WITH_VNNI)
#define __AVX512VNNI__ 1
#endif
