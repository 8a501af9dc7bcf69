// The most stack that a function of a linked image can use, on any input.
#pragma once

#include <optional>

#include "compiler/support/error.h"

namespace ingot {

// `callGraphs` is what GCC's -fcallgraph-info=su wrote. The image's disassembly adds the libraries,
// and stands in for other compilers. What is called through a pointer does not count. Nothing if
// some frame's size is not known.
std::optional<int64_t> stackBoundOf(StringRef entry, StringRef disassembly, StringRef callGraphs);

// The words that a list such as "{r4, r5, lr}" or "{d8-d15}" holds.
int64_t wordsInList(StringRef operands);

}  // namespace ingot
