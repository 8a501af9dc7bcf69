// Turns the instruction set that a model was planned for (INGOT_PLAN_*) into the one that is built
// (INGOT_ISA_*). With none, the portable twins run the same plan.
#pragma once

// Floats in a vector. It shapes the packed weights, so it belongs to the plan.
#ifndef INGOT_LANES
#define INGOT_LANES 4
#endif

#if defined(INGOT_PORTABLE)
#elif defined(INGOT_PLAN_AVX2)
#if defined(__AVX2__) && (defined(__FMA__) || defined(_MSC_VER))
#define INGOT_ISA_AVX2
#else
#error "This model needs AVX2 and FMA: build with -mavx2 -mfma, or define INGOT_PORTABLE"
#endif
#endif
