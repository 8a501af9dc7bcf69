// Vectors as GCC and Clang have them built in. Where the machine has none, plain C++ is quicker.
#pragma once

#if defined(INGOT_PLAN_WASM) && !defined(__wasm_simd128__)
#error "This model needs SIMD128: build with -msimd128, or define INGOT_PORTABLE"
#elif !defined(__GNUC__) || (defined(__clang__) ? __clang_major__ < 10 : __GNUC__ < 9)
#elif defined(__SSE2__) || defined(__wasm_simd128__) || defined(__ARM_NEON) || defined(__VSX__) || \
    defined(__riscv_vector) || defined(__loongarch_sx)
#define INGOT_NATIVE
#define INGOT_NATIVE_FLOATS
#include "plain.h"
#if defined(__SSE2__)
#include "../sse2/instructions.h"
#elif defined(__wasm_simd128__)
#include "../wasm/instructions.h"
#else
namespace ingot {
inline namespace INGOT_VARIANT {
using Instructions = PlainInstructions;
}  // namespace INGOT_VARIANT
}  // namespace ingot
#endif
#endif
