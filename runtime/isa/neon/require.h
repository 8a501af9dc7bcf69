// What a build needs for NEON.
#pragma once

#if defined(__ARM_FEATURE_DOTPROD) && defined(__aarch64__)
#define INGOT_HAS_DOTPROD
#endif
#if defined(__ARM_FEATURE_MATMUL_INT8) && defined(__aarch64__)
#define INGOT_HAS_I8MM
#endif

#if !defined(__aarch64__) || !defined(__ARM_NEON)
#error "This model needs NEON: build for AArch64, or define INGOT_PORTABLE"
#elif defined(INGOT_PLAN_I8MM) && !defined(INGOT_HAS_I8MM)
#error "This model needs SMMLA: build with -march=armv8.2-a+dotprod+i8mm, or define INGOT_PORTABLE"
#elif defined(INGOT_PLAN_DOTPROD) && !defined(INGOT_HAS_DOTPROD)
#error "This model needs SDOT: build with -march=armv8.2-a+dotprod, or define INGOT_PORTABLE"
#else
#define INGOT_NATIVE
#define INGOT_NATIVE_FLOATS
#include <arm_neon.h>
#endif
