// What an Arm processor has, as its operating system tells.
#pragma once

#include "../../core.h"

#if defined(__linux__) && (defined(__aarch64__) || defined(__arm__))
#include <sys/auxv.h>
#elif defined(__APPLE__) && defined(__aarch64__)
#include <sys/sysctl.h>
#endif

namespace ingot {
inline namespace INGOT_VARIANT {

enum Feature : uint8_t { kNeon = 1, kDotProd = 2, kI8mm = 4 };

// What the compiler's flags let it use anywhere.
constexpr unsigned kBuiltFor = 0
#if defined(__ARM_NEON)
                               | kNeon
#endif
#if defined(__ARM_FEATURE_DOTPROD) && defined(__aarch64__)
                               | kDotProd
#endif
#if defined(__ARM_FEATURE_MATMUL_INT8) && defined(__aarch64__)
                               | kI8mm
#endif
    ;

INGOT_INLINE unsigned featuresOfCpu() {
#if defined(__linux__) && defined(__aarch64__)
  return static_cast<unsigned>(kNeon | (getauxval(AT_HWCAP) >> 20 & 1) * kDotProd |
                               (getauxval(AT_HWCAP2) >> 13 & 1) * kI8mm);
#elif defined(__linux__) && defined(__arm__)
  return (getauxval(AT_HWCAP) >> 12 & 1) * kNeon;
#elif defined(__APPLE__) && defined(__aarch64__)
  const auto has = [](const char* name) {
    int answer = 0;
    size_t bytes = sizeof answer;
    return sysctlbyname(name, &answer, &bytes, nullptr, 0) == 0 && answer != 0 ? 1u : 0u;
  };
  return kNeon | has("hw.optional.arm.FEAT_DotProd") * kDotProd |
         has("hw.optional.arm.FEAT_I8MM") * kI8mm;
#else
  return kBuiltFor;
#endif
}

INGOT_INLINE bool cpuHas(unsigned features) { return (featuresOfCpu() & features) == features; }

}  // namespace INGOT_VARIANT
}  // namespace ingot
