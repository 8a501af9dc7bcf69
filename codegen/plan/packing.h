// Packs blocks with known lifetimes into as few bytes as it can.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/type.h"

namespace ingot {

struct Block {
  int64_t bytes;
  int first, last;  // Inclusive.
};

// `output` may overlap `input`, if it starts at least `lead` bytes before it.
struct Overlap {
  int input, output;
  int64_t lead;
};

struct Packing {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

// Sizes and leads are multiples of the alignment, and so are the offsets. It stops searching once
// it is down to `bound`.
Packing packBlocks(ArrayRef<Block> blocks, ArrayRef<Overlap> overlaps, int64_t bound);

}  // namespace ingot
