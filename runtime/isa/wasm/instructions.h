// What WebAssembly's SIMD128 adds to the built-in vectors.
#pragma once

#include <wasm_simd128.h>

namespace ingot {
inline namespace INGOT_VARIANT {

struct Instructions : PlainInstructions {
  static INGOT_INLINE Ints ints(const int8_t* from) {
    return wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(from)));
  }
  static INGOT_INLINE Ints ints(const int16_t* from) { return wasm_i32x4_load16x4(from); }
  static INGOT_INLINE Shorts shorts(const int8_t* from) {
    return as<Shorts>(wasm_i16x8_load8x8(from));
  }

  template <int Low, int High, class T>
  static INGOT_INLINE void storeClamped(T* to, Ints x) {
    constexpr int kHalf = 1 << (8 * sizeof(T) - 1);
    v128_t packed = wasm_i16x8_narrow_i32x4(x, x);
    if constexpr (Low > -kHalf) packed = wasm_i16x8_max(packed, wasm_i16x8_splat(Low));
    if constexpr (High < kHalf - 1) packed = wasm_i16x8_min(packed, wasm_i16x8_splat(High));
    if constexpr (sizeof(T) == 1) {
      wasm_v128_store32_lane(to, wasm_i8x16_narrow_i16x8(packed, packed), 0);
    } else {
      wasm_v128_store64_lane(to, packed, 0);
    }
  }

  static INGOT_INLINE Ints pairProducts(Shorts a, Shorts b) {
    return wasm_i32x4_dot_i16x8(as<v128_t>(a), as<v128_t>(b));
  }

  template <int Bits, int64_t Added>
  static INGOT_INLINE Ints shiftedProduct(Ints x, Ints multiplier) {
    const auto raised = [](v128_t products) INGOT_LAMBDA {
      return wasm_i64x2_shl(wasm_i64x2_add(products, wasm_i64x2_splat(Added)), 32 - Bits);
    };
    return wasm_i32x4_shuffle(raised(wasm_i64x2_extmul_low_i32x4(x, multiplier)),
                              raised(wasm_i64x2_extmul_high_i32x4(x, multiplier)), 1, 3, 5, 7);
  }

  static constexpr bool kShiftsByLane = false;

  static INGOT_INLINE Floats sqrt(Floats x) { return as<Floats>(wasm_f32x4_sqrt(as<v128_t>(x))); }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
