// What RISC-V's vectors add to the built-in ones.
#pragma once

#include <riscv_vector.h>

namespace ingot {
inline namespace INGOT_VARIANT {

struct Instructions : PlainInstructions {
#if defined(__clang__)
  static INGOT_INLINE Floats sqrt(Floats x) { return __builtin_elementwise_sqrt(x); }
#endif

  static INGOT_INLINE void lookUp(const int8_t* table, int8_t (&bytes)[sizeof(Bytes)]) {
    const vuint8m4_t indices = __riscv_vle8_v_u8m4(at<uint8_t>(bytes), sizeof bytes);
    __riscv_vse8_v_i8m4(bytes, __riscv_vluxei8_v_i8m4(table, indices, sizeof bytes), sizeof bytes);
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
