#include "codegen/plan/tiers.h"

#include <llvm/ADT/DenseMap.h>

#include <numeric>

namespace ingot {
namespace {

constexpr double kBytesPerAccess = 4, kCyclesPerAccess = 4;

Arrangement arrange(ArrayRef<int> chosen, ArrayRef<Block> blocks, ArrayRef<Overlap> overlaps,
                    int64_t bound) {
  llvm::DenseMap<int, int> places;
  std::vector<Block> own;
  for (const int block : chosen) {
    places[block] = static_cast<int>(own.size());
    own.push_back(blocks[block]);
  }
  std::vector<Overlap> within;
  for (const Overlap& overlap : overlaps) {
    if (places.contains(overlap.input) && places.contains(overlap.output))
      within.push_back({places[overlap.input], places[overlap.output], overlap.lead});
  }
  return packBlocks(own, within, bound);
}

// Each block in turn takes the lowest gap that holds it, if there is one.
Tier takeWhatFits(std::vector<int>& rest, ArrayRef<Block> blocks, ArrayRef<double> traffic,
                  int64_t size) {
  Tier tier;
  std::vector<int64_t>& offsets = tier.arrangement.offsets;
  llvm::erase_if(rest, [&](int id) {
    const Block& block = blocks[id];
    std::vector<std::pair<int64_t, int64_t>> taken;
    for (const auto [other, start] : llvm::zip(tier.blocks, offsets)) {
      if (blocks[other].first <= block.last && block.first <= blocks[other].last)
        taken.emplace_back(start, start + blocks[other].bytes);
    }
    llvm::sort(taken);
    int64_t offset = 0;
    for (const auto& [start, end] : taken) {
      if (start < offset + block.bytes) offset = std::max(offset, end);
    }
    if (traffic[id] == 0 || offset + block.bytes > size) return false;
    tier.blocks.push_back(id);
    offsets.push_back(offset);
    tier.arrangement.bytes = std::max(tier.arrangement.bytes, offset + block.bytes);
    return true;
  });
  return tier;
}

}  // namespace

// A kernel's inner loop reads its scratch if it has any, and otherwise its first operand.
std::vector<double> trafficOf(const Plan& plan) {
  std::vector<double> traffic(plan.buffers.size());
  for (const Step& step : plan.steps) {
    for (const Value* value : llvm::concat<const Value* const>(step.reads, step.writes))
      traffic[plan.bufferOf(value)] +=
          static_cast<double>(value->type().most().bytes()) / kBytesPerAccess;
    const Value* first =
        step.layer.anchor && step.layer.input() && plan.views.contains(step.layer.input())
            ? step.layer.input()
            : nullptr;
    if (step.scratch >= 0 || first)
      traffic[step.scratch >= 0 ? step.scratch : plan.bufferOf(first)] +=
          step.kernel().cost / kCyclesPerAccess;
  }
  return traffic;
}

std::vector<Tier> fillTiers(ArrayRef<Block> blocks, ArrayRef<Overlap> overlaps,
                            ArrayRef<double> traffic, ArrayRef<Memory> fast, int64_t bound) {
  std::vector<int> rest(blocks.size());
  std::iota(rest.begin(), rest.end(), 0);
  const auto density = [&](int id) {
    return traffic[id] / static_cast<double>(std::max<int64_t>(blocks[id].bytes, 1) *
                                             (blocks[id].last - blocks[id].first + 1));
  };
  std::vector<Tier> tiers;
  for (const Memory& memory : fast) {
    // A search may fit them all where taking them one by one does not.
    Tier all;
    llvm::copy_if(rest, std::back_inserter(all.blocks), [&](int id) { return traffic[id] > 0; });
    all.arrangement =
        arrange(all.blocks, blocks, overlaps, bound > memory.bytes ? INT64_MAX : memory.bytes);
    if (all.arrangement.bytes <= memory.bytes) {
      llvm::erase_if(rest, [&](int id) { return traffic[id] > 0; });
      tiers.push_back(std::move(all));
      continue;
    }
    llvm::stable_sort(rest, [&](int a, int b) { return density(a) > density(b); });
    tiers.push_back(takeWhatFits(rest, blocks, traffic, memory.bytes));
  }
  llvm::sort(rest);
  tiers.push_back({rest, arrange(rest, blocks, overlaps, fast.empty() ? bound : 0)});
  return tiers;
}

}  // namespace ingot
