#include "codegen/plan/division.h"

#include <cmath>
#include <numeric>

namespace ingot {
namespace {

// Below this, handing work to another thread costs more than it saves.
constexpr double kMinCyclesPerTask = 8000;
// Other things being equal, ranges of pixels keep a tensor in one core's cache from layer to layer.
constexpr double kBlockHandicap = 1.02;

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

double cyclesOfLargestPart(const Kernel& kernel, const Division& division) {
  const Split& split = kernel.split;
  const double pixels = static_cast<double>(division.pixels) / static_cast<double>(split.pixels);
  const double blocks = static_cast<double>(division.blocks) / static_cast<double>(split.blocks);
  return kernel.cost * pixels * blocks + split.inputCycles * pixels + split.weightCycles * blocks;
}

}  // namespace

Division divide(const Kernel& kernel, const PlanOptions& options) {
  const Split& split = kernel.split;
  const auto count = [](double parts) {
    return static_cast<int64_t>(std::fmin(parts, kMaxElements));
  };
  const int64_t tasks =
      std::clamp<int64_t>(count(kernel.cost / kMinCyclesPerTask), 1, options.threads);
  const int64_t slices =
      options.sliceCycles ? count(std::ceil(kernel.cost / *options.sliceCycles)) : 1;
  const int64_t parts = tasks * std::max<int64_t>(slices, 1);
  if (!split.divisible || parts == 1) return {split.pixels, split.blocks};

  const int64_t pixelParts =
      std::min(parts, divideUp(split.pixels, std::max(split.pixelGrain, split.tilePixels)));
  const int64_t blockParts = std::min(parts, split.blocks);
  const Division byPixels = cut(split, pixelParts, divideUp(parts, pixelParts));
  const Division byBlocks = cut(split, divideUp(parts, blockParts), blockParts);
  Division division = cyclesOfLargestPart(kernel, byPixels) <=
                              kBlockHandicap * cyclesOfLargestPart(kernel, byBlocks)
                          ? byPixels
                          : byBlocks;
  division.tasks = std::min(tasks, division.parts());
  return division;
}

}  // namespace ingot
