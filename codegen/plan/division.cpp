#include "codegen/plan/division.h"

#include <cmath>
#include <numeric>

namespace ingot {
namespace {

// Below this, handing work to another thread costs more than it saves.
constexpr double kMinCyclesPerTask = 8000;
// With fewer pixels to a part, the weights outweigh the activations, and are better shared out.
constexpr int64_t kFewPixels = 128;

Division cut(const Split& split, int64_t pixelParts, int64_t blockParts) {
  const int64_t wanted = divideUp(split.pixels, pixelParts);
  const int64_t wholeTiles = std::lcm(split.pixelGrain, split.tilePixels);
  Division division;
  division.pixels =
      std::min(split.pixels, roundUp(wanted, wanted >= wholeTiles ? wholeTiles : split.pixelGrain));
  division.blocks = divideUp(split.blocks, blockParts);
  division.pixelParts = divideUp(split.pixels, division.pixels);
  division.blockParts = divideUp(split.blocks, division.blocks);
  return division;
}

// The largest part, as a share of the whole.
double largestShare(const Split& split, const Division& division) {
  return static_cast<double>(division.pixels * division.blocks) /
         static_cast<double>(split.pixels * split.blocks);
}

}  // namespace

Division divide(const Kernel& kernel, const PlanOptions& options) {
  const Split& split = kernel.split;
  const int64_t tasks = std::clamp<int64_t>(static_cast<int64_t>(kernel.cost / kMinCyclesPerTask),
                                            1, options.threads);
  const int64_t slices =
      options.sliceCycles ? std::llround(std::ceil(kernel.cost / *options.sliceCycles)) : 1;
  const int64_t parts = tasks * std::max<int64_t>(slices, 1);
  if (!split.divisible || parts == 1) return {split.pixels, split.blocks};

  const int64_t pixelParts =
      std::min(parts, divideUp(split.pixels, std::max(split.pixelGrain, split.tilePixels)));
  const int64_t blockParts = std::min(parts, split.blocks);
  const Division byPixels = cut(split, pixelParts, divideUp(parts, pixelParts));
  const Division byBlocks = cut(split, divideUp(parts, blockParts), blockParts);
  const double handicap = byPixels.pixels < kFewPixels && split.tilePixels > 1 ? 1.1 : 0.9;
  Division division = largestShare(split, byPixels) * handicap <= largestShare(split, byBlocks)
                          ? byPixels
                          : byBlocks;
  division.tasks = std::min(tasks, division.parts());
  return division;
}

}  // namespace ingot
