// What a build needs for AVX2. AVX-VNNI is used where it is on.
#pragma once

#if defined(__AVX2__) && (defined(__FMA__) || defined(_MSC_VER))
#define INGOT_HAS_AVX2
#endif
#if defined(__AVXVNNI__)
#define INGOT_HAS_AVXVNNI
#endif

#if !defined(INGOT_HAS_AVX2)
#error "This model needs AVX2 and FMA: build with -mavx2 -mfma, or define INGOT_PORTABLE"
#else
#define INGOT_NATIVE
#define INGOT_NATIVE_FLOATS
#include "intrinsics.h"
#endif
