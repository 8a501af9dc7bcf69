#include "codegen/plan/memory.h"

#include "codegen/plan/packing.h"
#include "codegen/strides.h"

namespace ingot {
namespace {

void findLifetimes(Plan& plan) {
  for (const auto [index, stage] : llvm::enumerate(plan.stages)) {
    const auto touch = [&, now = static_cast<int>(index)](int id) {
      Buffer& buffer = plan.buffers[id];
      if (buffer.first < 0) buffer.first = now;
      buffer.last = now;
    };
    for (size_t i = stage.begin; i < stage.end; ++i) {
      Step& step = plan.steps[i];
      for (const Value* value : step.reads) touch(plan.bufferOf(value));
      for (const Value* value : step.writes) touch(plan.bufferOf(value));
      if (step.kernel().scratchBytes == 0) continue;
      step.scratch = plan.addBuffer({.bytes = step.kernel().scratchBytes});
      touch(step.scratch);
    }
  }
}

bool fillsArenaBuffer(const Plan& plan, const Value* value) {
  const View& view = plan.views.at(value);
  const Buffer& buffer = plan.buffers[view.buffer];
  return buffer.kind == Buffer::Kind::Arena && buffer.bytes == value->type().bytes() &&
         isDense(value->shape(), view.strides);
}

// The buffer that the step's output can take over, or -1.
int donorOf(const Plan& plan, const Step& step, int stage) {
  const Value* output = step.layer.output();
  if (!fillsArenaBuffer(plan, output)) return -1;
  for (const Value* input : step.kernel().inPlace) {
    const int buffer = plan.bufferOf(input);
    const auto readsItOtherwise = [&](const Value* other) {
      return other != input && plan.bufferOf(other) == buffer;
    };
    if (fillsArenaBuffer(plan, input) && input->type().bytes() == output->type().bytes() &&
        plan.buffers[buffer].last == stage && llvm::none_of(step.reads, readsItOtherwise)) {
      return buffer;
    }
  }
  return -1;
}

// For each buffer, the one whose place it takes over, or -1.
std::vector<int> findDonors(const Plan& plan) {
  std::vector<int> donors(plan.buffers.size(), -1);
  for (const auto [index, stage] : llvm::enumerate(plan.stages)) {
    const Step& step = plan.steps[stage.begin];
    if (stage.ticks != 0 || step.kernel().inPlace.empty()) continue;
    donors[plan.bufferOf(step.layer.output())] = donorOf(plan, step, static_cast<int>(index));
  }
  return donors;
}

std::vector<int64_t> liveBytesOf(ArrayRef<Block> blocks, size_t stages) {
  std::vector<int64_t> live(stages + 1);
  for (const Block& block : blocks) {
    live[block.first] += block.bytes;
    live[block.last + 1] -= block.bytes;
  }
  for (size_t i = 1; i < stages; ++i) live[i] += live[i - 1];
  live.pop_back();
  return live;
}

}  // namespace

void assignMemory(Plan& plan, const CodegenOptions& options) {
  findLifetimes(plan);
  const std::vector<int> donors = findDonors(plan);
  std::vector<int> used;
  for (const auto [id, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.kind == Buffer::Kind::Arena && buffer.first >= 0)
      used.push_back(static_cast<int>(id));
  }
  llvm::stable_sort(used,
                    [&](int a, int b) { return plan.buffers[a].first < plan.buffers[b].first; });

  std::vector<Block> blocks;
  std::vector<int> blockOf(plan.buffers.size(), -1);
  for (const int id : used) {
    const Buffer& buffer = plan.buffers[id];
    if (donors[id] >= 0) {
      blockOf[id] = blockOf[donors[id]];
      blocks[blockOf[id]].last = buffer.last;
    } else {
      blockOf[id] = static_cast<int>(blocks.size());
      blocks.push_back(
          {roundUp(buffer.bytes, options.target.alignment), buffer.first, buffer.last});
    }
  }
  plan.liveBytes = liveBytesOf(blocks, plan.stages.size());
  const int64_t bound = plan.liveBytes.empty() ? 0 : *llvm::max_element(plan.liveBytes);
  const Packing packing = packBlocks(blocks, {}, bound);
  for (const int id : used) plan.buffers[id].offset = packing.offsets[blockOf[id]];
  plan.arenaBytes = packing.bytes;
}

}  // namespace ingot
