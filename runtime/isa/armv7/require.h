// What a build needs for NEON on 32-bit Arm. It runs AArch64's primitives.
#pragma once

#if !defined(__arm__) || !defined(__ARM_NEON)
#error "This model needs NEON: build with -march=armv7-a -mfpu=neon, or define INGOT_PORTABLE"
#else
#define INGOT_NATIVE
#define INGOT_NATIVE_FLOATS
#include "missing.h"
#endif
