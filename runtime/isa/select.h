// INGOT_PLAN names the folder of the instruction set that a model was planned for. Its require.h
// defines INGOT_NATIVE and INGOT_NATIVE_FLOATS where its primitives can be built. For the others,
// and for those that the folder lacks, the portable twins run the same plan.
#pragma once

#include "../core.h"  // Before any header of intrinsics.

// Floats in a vector. It shapes the packed weights, so it belongs to the plan.
#ifndef INGOT_LANES
#define INGOT_LANES 4
#endif
// Where machines with different vectors share the weights, those are packed for the widest.
#ifndef INGOT_SHARED_LANES
#define INGOT_SHARED_LANES 0
#endif
// What the inputs of a dot product of four bytes have added to them. The stored biases undo it.
#ifndef INGOT_QUAD_OFFSET
#define INGOT_QUAD_OFFSET 0
#endif

// A product in a tile's inner loop is written in assembly. Around an intrinsic GCC copies and
// spills the sums, and Clang loads so far ahead that it runs out of registers, unless the order is
// fixed.
#if defined(INGOT_NO_ASSEMBLY)
#elif defined(__clang__)
#define INGOT_TILE_ASM __asm__ volatile
#elif defined(__GNUC__)
#define INGOT_TILE_ASM __asm__
#endif

// clang-format off
#define INGOT_PLANNED(file) INGOT_PATH(INGOT_PLAN, file)
// NOLINTNEXTLINE(bugprone-macro-parentheses): they would be part of the path.
#define INGOT_PATH(folder, file) INGOT_QUOTED_PATH(folder/file)
#define INGOT_QUOTED_PATH(path) #path
// clang-format on

namespace ingot {
inline namespace INGOT_VARIANT {
[[maybe_unused]] constexpr bool kSharesWeights = INGOT_SHARED_LANES > 0;
[[maybe_unused]] constexpr int kStoredLanes = greater(INGOT_SHARED_LANES, INGOT_LANES);
}  // namespace INGOT_VARIANT
}  // namespace ingot

#if defined(INGOT_PLAN) && !defined(INGOT_PORTABLE) && __has_include(INGOT_PLANNED(require.h))
#include INGOT_PLANNED(require.h)
#endif
