// What keeps a tile of sums in registers, on x86.
#pragma once

#include "../vec.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Asked to unroll a tile's loop, GCC for x86 works out the remainder at run time, and spills sums.
[[maybe_unused]] constexpr bool kUnrollsByHand = true;

// No vector stays in a register across this. GCC would otherwise keep an epilogue's constants there
// through a tile's inner loop, and spill the sums.
INGOT_INLINE void freeRegisters() {
#if defined(__GNUC__) && defined(__x86_64__)
  __asm__ volatile("" ::
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                         "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#if defined(INGOT_HAS_AVX512) && defined(INGOT_TILE_ASM)
  __asm__ volatile("" ::
                       : "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",
                         "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31");
#endif
#endif
}

// A mulAdd whose factors other products share. GCC would otherwise load them anew for each one.
INGOT_INLINE Vec addSharedProduct(Vec a, Vec b, Vec sum) {
#if defined(INGOT_TILE_ASM)
  auto lanes = sum.lanes;
  INGOT_TILE_ASM("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(lanes) : "v"(a.lanes), "v"(b.lanes));
  return {lanes};
#else
  return mulAdd(a, b, sum);
#endif
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
