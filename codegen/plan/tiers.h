// Spreads the blocks of an arena over memories of several speeds.
#pragma once

#include "codegen/plan/offsets.h"

namespace ingot {

// Estimated loads and stores, for each of the plan's buffers.
std::vector<double> trafficOf(const Plan& plan);

struct Tier {
  std::vector<int> blocks;
  Arrangement arrangement;  // In that order.
};

// One tier for each of the fast memories' sizes, and a last for all other blocks. A block with no
// traffic stays there.
std::vector<Tier> fillTiers(ArrayRef<Block> blocks, ArrayRef<Overlap> overlaps,
                            ArrayRef<double> traffic, ArrayRef<Memory> fast, int64_t bound);

}  // namespace ingot
