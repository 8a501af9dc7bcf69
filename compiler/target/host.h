// The processor that ingot itself runs on.
#pragma once

#include "compiler/target/target.h"

namespace ingot {

// Whether it is of the target's architecture. That of `generic` is any.
bool isNative(const Target& target);
// Whether it has all the instructions of the target.
bool runsOnHost(const Target& target);

}  // namespace ingot
