// Which kernel runs when, and where every byte is.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <memory>

#include "codegen/layer/strides.h"
#include "codegen/select/select.h"

namespace ingot {

struct Buffer {
  enum class Kind : uint8_t { Arena, Input, Output, Constant };
  Kind kind = Kind::Arena;
  int64_t bytes = 0;
  size_t parameter = 0;             // Of an input or an output.
  const Value* constant = nullptr;  // Of a constant.
  // Of an input that is state. All its versions lie in one memory, which holds one at a time.
  const Value* version = nullptr;
  // Of an input that is a ring: the op whose rows these are. They lie in the slot so far after this
  // call's, or with `ringRows` anywhere in the ring.
  const Op* ringOp = nullptr;
  std::optional<int64_t> slotsAhead = {};

  // Of a parameter with open sizes: it is dense, and ends with this run's last element.
  bool isTight = false;

  // The rest is for the arena.
  int64_t offset = 0;
  int fastArena = -1;         // Which of them it lies in, if any.
  int first = -1, last = -1;  // The stages in which it is alive; -1 if it is never used.
  int64_t ringRows = 0;       // Not 0 if it holds only this many rows of its tensors.
  // Each task has a ring or a scratch of its own. They are `bytes` long, and a stride apart.
  int64_t copies = 1, stride = 0;
  // Whether its place shrinks with the sizes of a run: see ArenaScale.
  bool isScaled = false;
  // An input is there before the first stage, and an output stays after the last.
  bool isInput = false, isOutput = false;
};

// How a layer is cut for threads, slices or rows: part i has the pixel range i / blockParts and the
// block range i % blockParts, of these sizes.
struct Division {
  int64_t pixels = 1, blocks = 1;
  int64_t pixelParts = 1, blockParts = 1;
  int64_t tasks = 1;  // How many parts run at once.

  int64_t parts() const { return pixelParts * blockParts; }
};

struct Step {
  Layer layer;
  std::shared_ptr<const Kernels> candidates;  // Copies of a plan share them.
  size_t choice = 0;
  SmallVector<const Value*> reads, writes;
  int scratch = -1;  // A buffer.
  Division division = {};

  void offer(Kernels kernels) { candidates = std::make_shared<const Kernels>(std::move(kernels)); }
  const Kernel& candidate(size_t index) const { return (*candidates)[index]; }
  const Kernel& kernel() const { return candidate(choice); }
};

// One part of a step, which is counted from the start of its stage.
struct Turn {
  uint16_t step, part;
};

// The output buffer may overlap the input buffer, if it starts at least `lead` bytes before it.
struct Overlap {
  int input, output;
  int64_t lead;
};

// Steps [begin, end): one that runs whole, or some that take turns row by row.
struct Stage {
  size_t begin = 0, end = 0;
  std::vector<Turn> turns = {};
  // Where each band's turns end. Bands of the output's rows run at once, each with its own rings.
  Ints bandEnds = {};
  std::optional<Overlap> overlap = {};
};

// The last part of the arena, from `start` on, is laid out for the largest sizes. A run that needs
// only so many shares of each buffer there takes as many of each offset.
struct ArenaScale {
  static constexpr int64_t kShares = 16;

  int64_t start = 0;
  Shape shares = {};     // The run takes the greatest. None if all offsets are fixed.
  int64_t overread = 0;  // How far kernels may read past what they need.
};

// An arena in a faster memory. Offsets count on from the arena's end through each of these.
struct FastArena {
  int64_t start, bytes;
};

struct Plan {
  const Graph* graph = nullptr;
  std::vector<Buffer> buffers;
  llvm::DenseMap<const Value*, View> views;
  std::vector<Step> steps;
  std::vector<Stage> stages;
  int sizesBuffer = -1;  // Which holds the open sizes, in a model's own plan.
  int64_t arenaBytes = 0;
  std::vector<FastArena> fastArenas;
  ArenaScale scale;
  double cost = 0;
  std::vector<int64_t> liveBytes;  // For each stage: what no choice of offsets could go below.

  int addBuffer(Buffer buffer) {
    buffers.push_back(buffer);
    return static_cast<int>(buffers.size()) - 1;
  }
  int64_t allArenaBytes() const {
    return fastArenas.empty() ? arenaBytes : fastArenas.back().start + fastArenas.back().bytes;
  }
  int64_t peakBytes() const { return liveBytes.empty() ? 0 : *llvm::max_element(liveBytes); }
  // Of an input or an output that is in the arena.
  int64_t arenaOffsetOf(const Value* port) const { return buffers[bufferOf(port)].offset; }
  int bufferOf(const Value* value) const { return views.at(value).buffer; }
  bool meetsRing(const Step& step) const;
  // The versions that the step reads, other than those on entry.
  SmallVector<const Buffer*> updatedStatesOf(const Step& step) const;
};

// The graph has been legalized, and outlives the plan. Throws an Error that says why the RAM limit
// cannot be met.
Plan makeModelPlan(const Graph& graph, const Selection& selection, const CodegenOptions& options);
// For a region, whose inputs and outputs are parameters and which runs whole on one thread. With
// PlanOptions::squeezesRegions there are several, each smaller than the one before.
std::vector<Plan> makeRegionPlans(const Graph& graph, const Selection& selection,
                                  const CodegenOptions& options);

}  // namespace ingot
