// What an x86 processor has, and its operating system saves the registers of.
#pragma once

#include "../../core.h"

#if defined(__x86_64__) || defined(_M_X64)
#define INGOT_ON_X86
#include "../avx2/intrinsics.h"
#if !defined(__GNUC__)
#include <intrin.h>
#endif
#endif

namespace ingot {
inline namespace INGOT_VARIANT {

enum Feature : uint8_t {
  kAvx2 = 1,
  kAvxVnni = 2,
  kAvx512 = 4,
  kAvx512Vnni = 8,
  kAvx512Vbmi = 16,
  kAvx512Bf16 = 32
};

// What the compiler's flags let it use anywhere.
constexpr unsigned kBuiltFor = 0
#if defined(__AVX2__)
                               | kAvx2
#endif
#if defined(__AVXVNNI__)
                               | kAvxVnni
#endif
#if defined(__AVX512F__)
                               | kAvx512
#endif
#if defined(__AVX512VNNI__)
                               | kAvx512Vnni
#endif
#if defined(__AVX512VBMI__)
                               | kAvx512Vbmi
#endif
#if defined(__AVX512BF16__)
                               | kAvx512Bf16
#endif
    ;

#if defined(INGOT_ON_X86)
// These must run on a processor that lacks what the flags allow.
#if defined(__GNUC__)
#define INGOT_ANYWHERE __attribute__((noinline, target("arch=x86-64,no-avx,no-bmi,no-bmi2")))
#else
#define INGOT_ANYWHERE
#endif

struct Answer {
  unsigned eax, ebx, ecx, edx;
};

static INGOT_ANYWHERE Answer ask(int leaf, int subleaf) {
  Answer a;
#if defined(__GNUC__)
  __asm__("cpuid" : "=a"(a.eax), "=b"(a.ebx), "=c"(a.ecx), "=d"(a.edx) : "a"(leaf), "c"(subleaf));
#else
  int words[4];
  __cpuidex(words, leaf, subleaf);
  memcpy(&a, words, sizeof a);
#endif
  return a;
}

static INGOT_ANYWHERE unsigned savedRegisters() {
#if defined(__GNUC__) || defined(__clang__)
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#else
  return static_cast<unsigned>(_xgetbv(0));
#endif
}

static INGOT_ANYWHERE unsigned featuresOfCpu() {
  constexpr unsigned kFmaOsxsaveAvxF16c = 1u << 12 | 1u << 27 | 1u << 28 | 1u << 29;
  constexpr unsigned kAvx512FDqCdBwVl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
  constexpr unsigned kYmm = 0x06, kZmm = 0xE6;
  if (ask(0, 0).eax < 7 || (ask(1, 0).ecx & kFmaOsxsaveAvxF16c) != kFmaOsxsaveAvxF16c) return 0;
  const unsigned saved = savedRegisters();
  const Answer extended = ask(7, 0);
  if ((saved & kYmm) != kYmm || (extended.ebx >> 5 & 1) == 0) return 0;
  const unsigned newer = extended.eax >= 1 ? ask(7, 1).eax : 0;
  const unsigned narrow = kAvx2 | (newer >> 4 & 1) * kAvxVnni;
  if ((saved & kZmm) != kZmm || (extended.ebx & kAvx512FDqCdBwVl) != kAvx512FDqCdBwVl)
    return narrow;
  return narrow | kAvx512 | (extended.ecx >> 11 & 1) * kAvx512Vnni |
         (extended.ecx >> 1 & 1) * kAvx512Vbmi | (newer >> 5 & 1) * kAvx512Bf16;
}

static INGOT_ANYWHERE bool cpuHas(unsigned features) {
  return (featuresOfCpu() & features) == features;
}
#else
INGOT_INLINE bool cpuHas(unsigned features) { return features == 0; }
#endif

}  // namespace INGOT_VARIANT
}  // namespace ingot
