// What a build needs for RISC-V's vectors. They have a fixed length here, and any VLEN runs them.
#pragma once

#if !defined(__riscv_v) || !defined(__riscv_v_intrinsic) || __riscv_v_intrinsic < 12000
#error "This model needs RVV 1.0: build with Clang and -march=rv64gcv, or define INGOT_PORTABLE"
#else
#define INGOT_NATIVE
#define INGOT_NATIVE_FLOATS
#include "../builtin/plain.h"
#include "instructions.h"
#endif
