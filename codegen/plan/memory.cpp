#include "codegen/plan/memory.h"

#include "codegen/plan/division.h"
#include "codegen/plan/lifetimes.h"
#include "codegen/plan/offsets.h"
#include "codegen/plan/reach.h"
#include "codegen/plan/sweep.h"
#include "codegen/plan/tiers.h"

namespace ingot {
namespace {

// For each buffer, the one whose place it takes over, or -1.
std::vector<int> findDonors(const Plan& plan, ArrayRef<Lifetime> lifetimes) {
  std::vector<int> donors(plan.buffers.size(), -1);
  for (const Stage& stage : plan.stages) {
    const Step& step = plan.steps[stage.begin];
    const int donor =
        stage.turns.empty() ? donorOf(plan, lifetimes, stage.begin, step.kernel()) : -1;
    if (donor >= 0) donors[plan.bufferOf(step.writes.front())] = donor;
  }
  return donors;
}

void countInStages(Plan& plan, ArrayRef<Lifetime> lifetimes) {
  std::vector<int> stageOf;
  for (const auto [index, stage] : llvm::enumerate(plan.stages)) {
    stageOf.resize(stage.end, static_cast<int>(index));
  }
  if (stageOf.empty()) stageOf.push_back(0);
  const auto stageAt = [&](int step) {
    return stageOf[std::clamp<int>(step, 0, stageOf.size() - 1)];
  };
  for (auto [buffer, lifetime] : llvm::zip(plan.buffers, lifetimes)) {
    if (!lifetime.isUsed()) continue;
    buffer.first = stageAt(lifetime.first);
    buffer.last = stageAt(lifetime.last);
  }
}

// The steps of a stage take turns, and so share their scratch unless they keep totals in it.
void addScratch(Plan& plan, const Target& target) {
  for (const auto [index, stage] : llvm::enumerate(plan.stages)) {
    const Buffer fresh{.first = static_cast<int>(index), .last = static_cast<int>(index)};
    int shared = -1;
    for (size_t i = stage.begin; i < stage.end; ++i) {
      Step& step = plan.steps[i];
      const int64_t bytes = scratchPerTask(step.kernel(), target);
      if (bytes == 0) continue;
      const bool keeps = step.kernel().rows && step.kernel().rows->accumulates;
      if (!keeps && shared < 0) shared = plan.addBuffer(fresh);
      step.scratch = keeps ? plan.addBuffer(fresh) : shared;
      plan.buffers[step.scratch].bytes = std::max(plan.buffers[step.scratch].bytes, bytes);
      plan.buffers[step.scratch].copies = step.division.tasks;
    }
  }
}

// Gives each task a part of the arena that no other core ever writes, after all that they share. A
// line that changes cores costs as much as one from memory, and fetching ahead takes a neighbour's.
void placeApart(Plan& plan, ArrayRef<int> ids, const Target& target) {
  constexpr int64_t kGap = 8192;
  std::vector<Block> blocks;
  int64_t tasks = 0;
  for (const int id : ids) {
    const Buffer& buffer = plan.buffers[id];
    blocks.push_back({roundUp(buffer.bytes, target.alignment), buffer.first, buffer.last});
    tasks = std::max(tasks, buffer.copies);
  }
  const Arrangement own = packInOneSweep(blocks);
  for (const auto [id, offset] : llvm::zip(ids, own.offsets)) {
    plan.buffers[id].offset = plan.arenaBytes + kGap + offset;
    plan.buffers[id].stride = kGap + own.bytes;
  }
  plan.arenaBytes += tasks * (kGap + own.bytes);
}

// The shares of each block that a run needs; none where that is mostly all of them.
std::vector<Shape> sharesOf(const Plan& plan, ArrayRef<Reach> reaches, ArrayRef<int> blockOf,
                            ArrayRef<Block> blocks) {
  std::vector<Shape> shares(blocks.size());
  std::vector<bool> stays(blocks.size());
  for (const auto [buffer, reach, block] : llvm::zip(plan.buffers, reaches, blockOf)) {
    if (block < 0) continue;
    stays[block] =
        stays[block] || reach.ends.empty() || buffer.ringRows != 0 || blocks[block].bytes == 0;
    for (const Extent end : stays[block] ? Shape() : reach.ends) {
      const Extent share = ceilingOf(end * ArenaScale::kShares, blocks[block].bytes);
      stays[block] = stays[block] || share.least() > ArenaScale::kShares / 2;
      shares[block].push_back(share);
    }
  }
  for (auto [own, isFixed] : llvm::zip(shares, stays)) own.resize(isFixed ? 0 : own.size());
  return shares;
}

// Moves the buffers that follow the dimensions to the end, unless the largest sizes pay much for
// it.
void scaleArena(Plan& plan, ArrayRef<int> blockOf, ArrayRef<Block> blocks, ArrayRef<int> apart,
                const Target& target) {
  constexpr double kMostGrowth = 1.25;
  const int64_t grain = ArenaScale::kShares * target.alignment;
  const std::vector<Reach> reaches = reachesOf(plan);
  const std::vector<Shape> shares = sharesOf(plan, reaches, blockOf, blocks);
  std::vector<Block> parts[2];
  Ints positions;
  const auto isScaled = [&](size_t block) {
    return !shares[block].empty() && blocks[block].bytes >= grain;
  };
  for (const auto [index, block] : llvm::enumerate(blocks)) {
    positions.push_back(std::ssize(parts[isScaled(index)]));
    parts[isScaled(index)].push_back(
        {roundUp(block.bytes, isScaled(index) ? grain : 1), block.first, block.last});
  }
  if (parts[1].empty()) return;
  const Arrangement fixed = packInOneSweep(parts[0]), rest = packBlocks(parts[1], {}, 0);
  Plan scaled = plan;
  scaled.arenaBytes = fixed.bytes;
  if (!apart.empty()) placeApart(scaled, apart, target);
  ArenaScale& scale = scaled.scale = {roundUp(scaled.arenaBytes, target.alignment)};
  scaled.arenaBytes = scale.start + rest.bytes;
  for (auto [buffer, reach, block] : llvm::zip(scaled.buffers, reaches, blockOf)) {
    if (block < 0) continue;
    buffer.isScaled = isScaled(block);
    buffer.offset = buffer.isScaled ? scale.start + rest.offsets[positions[block]]
                                    : fixed.offsets[positions[block]];
    if (!buffer.isScaled) continue;
    if (reach.isReadWhole) scale.overread = std::max(scale.overread, buffer.bytes);
    for (const Extent share : shares[block]) {
      if (!llvm::is_contained(scale.shares, share)) scale.shares.push_back(share);
    }
  }
  if (scaled.arenaBytes <= kMostGrowth * plan.arenaBytes) plan = std::move(scaled);
}

// What the caller finds by its offset stays in the arena.
std::vector<double> trafficOfBlocks(const Plan& plan, ArrayRef<int> blockOf, size_t count,
                                    bool pinsPorts) {
  std::vector<double> traffic(count);
  for (const auto [own, block] : llvm::zip(trafficOf(plan), blockOf)) {
    if (block >= 0) traffic[block] += own;
  }
  for (const auto [id, buffer, block] : llvm::enumerate(plan.buffers, blockOf)) {
    const bool isPinned = static_cast<int>(id) == plan.sizesBuffer ||
                          (pinsPorts && (buffer.isInput || buffer.isOutput));
    if (block >= 0 && isPinned) traffic[block] = 0;
  }
  return traffic;
}

// Also adds to the cost what the slower memories take.
void placeBlocks(Plan& plan, ArrayRef<int> blockOf, ArrayRef<Block> blocks,
                 ArrayRef<Overlap> overlaps, const CodegenOptions& options) {
  const std::vector<Memory>& fast = options.plan.fastMemories;
  const std::vector<double> traffic =
      fast.empty() ? std::vector<double>()
                   : trafficOfBlocks(plan, blockOf, blocks.size(), options.plan.ioInArena);
  const std::vector<Tier> tiers = fillTiers(blocks, overlaps, traffic, fast, plan.peakBytes());
  const std::vector<Memory> memories = memoriesFor(options.target.memories, &Memory::holdsTensors);
  plan.arenaBytes = tiers.back().arrangement.bytes;
  std::vector<std::pair<int, int64_t>> places(blocks.size());
  for (const auto [index, tier] : llvm::enumerate(tiers)) {
    const bool isFast = index < fast.size();
    const int64_t start = isFast ? plan.allArenaBytes() : 0;
    if (isFast) plan.fastArenas.push_back({start, tier.arrangement.bytes});
    for (const auto [block, offset] : llvm::zip(tier.blocks, tier.arrangement.offsets)) {
      places[block] = {isFast ? static_cast<int>(index) : -1, start + offset};
      if (!fast.empty())
        plan.cost += traffic[block] * (fast.front().speed / memories[index].speed - 1);
    }
  }
  for (auto [buffer, block] : llvm::zip(plan.buffers, blockOf)) {
    if (block >= 0) std::tie(buffer.fastArena, buffer.offset) = places[block];
  }
}

}  // namespace

void assignMemory(Plan& plan, const CodegenOptions& options, bool savesRam) {
  const std::vector<Lifetime> lifetimes = lifetimesOf(plan);
  std::vector<int> donors = findDonors(plan, lifetimes);
  countInStages(plan, lifetimes);
  addScratch(plan, options.target);
  donors.resize(plan.buffers.size(), -1);

  std::vector<int> used, apart;
  const bool keepsApart =
      !savesRam && !options.target.isMicrocontroller && options.plan.fastMemories.empty();
  for (const auto [id, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.kind != Buffer::Kind::Arena || buffer.first < 0) continue;
    buffer.stride = roundUp(buffer.bytes, options.target.alignment);
    (keepsApart && buffer.copies > 1 ? apart : used).push_back(static_cast<int>(id));
  }
  llvm::stable_sort(used, [&](int a, int b) {
    return std::pair(plan.buffers[a].first, donors[a] >= 0) <
           std::pair(plan.buffers[b].first, donors[b] >= 0);
  });
  std::vector<Block> blocks;
  std::vector<int> blockOf(plan.buffers.size(), -1);
  for (const int id : used) {
    const Buffer& buffer = plan.buffers[id];
    if (donors[id] >= 0) {
      blockOf[id] = blockOf[donors[id]];
      blocks[blockOf[id]].last = buffer.last;
    } else {
      blockOf[id] = static_cast<int>(blocks.size());
      blocks.push_back({buffer.copies * buffer.stride, buffer.first, buffer.last});
    }
  }
  std::vector<Overlap> overlaps;
  for (const Stage& stage : plan.stages) {
    if (!stage.overlap) continue;
    overlaps.push_back(
        {blockOf[stage.overlap->input], blockOf[stage.overlap->output], stage.overlap->lead});
  }
  placeBlocks(plan, blockOf, blocks, overlaps, options);
  if (!apart.empty()) placeApart(plan, apart, options.target);
  // The caller knows the offsets of inputs in the arena, and hooks those of all results.
  const PlanOptions& asked = options.plan;
  const bool mayMove = !asked.ioInArena && !options.layerHooks && !savesRam && !asked.ramLimit &&
                       overlaps.empty() && plan.fastArenas.empty();
  if (mayMove && plan.sizesBuffer >= 0) scaleArena(plan, blockOf, blocks, apart, options.target);
}

}  // namespace ingot
