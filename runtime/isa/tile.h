// What keeps a tile of sums in registers.
#pragma once

#include "vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Asked to unroll a tile's loop, GCC for x86 works out the remainder at run time, and spills sums.
#if defined(INGOT_ISA_AVX2)
constexpr bool kUnrollsByHand = true;
#else
constexpr bool kUnrollsByHand = false;
#endif

// No vector stays in a register across this. GCC would otherwise keep an epilogue's constants there
// through a tile's inner loop, and spill the sums.
INGOT_INLINE void freeRegisters() {
#if defined(INGOT_ISA_AVX2) && defined(__GNUC__) && defined(__x86_64__)
  __asm__ volatile("" ::
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                         "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#endif
}

// A mulAdd whose factors other products share. GCC would otherwise load them anew for each one.
template <class VecOrFactor>
INGOT_INLINE Vec addSharedProduct(Vec a, VecOrFactor b, Vec sum) {
#if defined(INGOT_ISA_AVX2) && !defined(INGOT_ISA_AVX512) && defined(__GNUC__) && \
    !defined(__clang__)
  __m256 lanes = sum.lanes;
  __asm__("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+x"(lanes) : "x"(a.lanes), "x"(b.lanes));
  return {lanes};
#else
  return mulAdd(a, b, sum);
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
