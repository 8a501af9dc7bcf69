// Whether a RISC-V processor has vectors, as Linux tells from version 6.5 on.
#pragma once

#include "../../core.h"

#if defined(__linux__) && defined(__riscv_v)
#include <sys/auxv.h>
#endif

namespace ingot {
inline namespace INGOT_VARIANT {

#if defined(__linux__) && defined(__riscv_v)
constexpr unsigned kBuiltFor = 1u << ('V' - 'A');
INGOT_INLINE bool cpuHas(unsigned features) { return (getauxval(AT_HWCAP) & features) == features; }
#else
constexpr unsigned kBuiltFor = 0;
INGOT_INLINE bool cpuHas(unsigned) { return true; }
#endif

}  // namespace INGOT_VARIANT
}  // namespace ingot
