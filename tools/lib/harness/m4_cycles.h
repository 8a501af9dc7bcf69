// Estimates a Cortex-M4's cycles from the instructions that QEMU ran.
#pragma once

#include "compiler/support/error.h"

namespace ingot {

// The flags with which QEMU writes that trace, before the name of its file.
constexpr const char* kTraceFlags = "-d in_asm,exec,nochain -D";

// Of the last call of `entry`, without the functions of the harness that it calls. Memory has no
// wait states, and all data is aligned.
int64_t m4CyclesOf(StringRef entry, StringRef trace);

}  // namespace ingot
