// What a build needs for AVX-512. VNNI and VBMI are used where they are on.
#pragma once

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define INGOT_HAS_AVX512
#endif
#if defined(__AVX512VNNI__)
#define INGOT_HAS_AVX512VNNI
#endif

#if !defined(INGOT_HAS_AVX512)
#error \
    "This model needs AVX-512: build with -march=x86-64-v4 -mavx512vnni, or define INGOT_PORTABLE"
#else
#define INGOT_NATIVE
#define INGOT_NATIVE_FLOATS
#include "../avx2/intrinsics.h"
#endif
