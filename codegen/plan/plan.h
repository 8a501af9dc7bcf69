// Which kernel runs when, and where every byte is.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "codegen/kernel.h"

namespace ingot {

struct Buffer {
  enum class Kind : uint8_t { Arena, Input, Output, Constant };
  Kind kind = Kind::Arena;
  int64_t bytes = 0;
  size_t parameter = 0;             // Of an input or an output.
  const Value* constant = nullptr;  // Of a constant.

  // The rest is for the arena.
  int64_t offset = 0;
  int first = -1, last = -1;  // The stages in which it is alive; -1 if it is never used.
  int64_t ringRows = 0;       // Not 0 if it holds only this many rows of its one tensor.
};

struct View {
  int buffer = -1;
  int64_t offset = 0;  // In bytes.
  Ints strides;        // In elements.
};

// A step of a row-by-row stage takes its turn k at tick `delay + k * period`, and then computes the
// rows [k * rows, (k + 1) * rows) of its `totalRows`.
struct Pace {
  int64_t rows = 1, period = 1, delay = 0, totalRows = 1;
};

struct Step {
  Layer layer;
  Kernels candidates;
  size_t choice = 0;
  SmallVector<const Value*> reads, writes;
  int scratch = -1;  // A buffer.
  Pace pace = {};

  const Kernel& kernel() const { return candidates[choice]; }
};

// Steps [begin, end): one that runs whole, or with `ticks` some that take turns.
struct Stage {
  size_t begin = 0, end = 0;
  int64_t ticks = 0;
};

struct Plan {
  const Graph* graph = nullptr;
  std::vector<Buffer> buffers;
  llvm::DenseMap<const Value*, View> views;
  std::vector<Step> steps;
  std::vector<Stage> stages;
  int64_t arenaBytes = 0;
  std::vector<int64_t> liveBytes;  // For each stage: what no choice of offsets could go below.

  int addBuffer(Buffer buffer) {
    buffers.push_back(buffer);
    return static_cast<int>(buffers.size()) - 1;
  }
  int bufferOf(const Value* value) const { return views.at(value).buffer; }
};

// The graph has been legalized, and outlives the plan. A region is planned the same way, with its
// inputs and outputs as parameters. Throws one Error that names every op without a kernel.
Plan makePlan(const Graph& graph, const CodegenOptions& options);

}  // namespace ingot
