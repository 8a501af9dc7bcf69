// What a layer offers the planner: ways to compute it, each with its cost and its needs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "codegen/layer/layer.h"
#include "codegen/weights/choices.h"
#include "compiler/ir/packing.h"

namespace ingot {

// No kernel prefers a larger tile, and tuning tries none.
constexpr int64_t kMostTilePixels = 14, kMostTileVectors = 8;

class Emitter;

// The ranges that a kernel's call takes. Calls on disjoint ranges are independent.
struct Split {
  int64_t pixels = 1;
  int64_t pixelGrain = 1;  // A range starts at a multiple of this.
  int64_t tilePixels = 1;  // A range that is not a multiple of this runs less efficiently.
  int64_t blocks = 1;
  bool divisible = true;  // Otherwise one call must take the whole of both.
  // Cycles for getting all the input ready, which each range of blocks spends again, and all the
  // weights, which each range of pixels does.
  double inputCycles = 0, weightCycles = 0;

  // The rest lets the work follow open sizes. With `cells`, the pixels go through the output's
  // first axes in order, so many positions of each at a time.
  Ints cells = {};
  bool endsAnywhere = false;  // Whether a range may, at no cost. It still starts at its grain.
  int64_t blockWidth = 0;     // Where each block is so many positions of the output's last axis.
  bool canFail = false;       // A task cannot report a fault.
};

// For the first axes of the value, which have `count` positions between them.
Ints cellsOf(const Value* value, int64_t count);

// A kernel that can run a few rows at a time, on tensors [1, rows, ..., channels] that may be ring
// buffers. Output row r reads the rows [r * stride - pad, + span) of the anchor's first operand,
// and row r of each other operand that has the output's pixels. Split::pixels counts output pixels.
struct RowAccess {
  int64_t span = 1, stride = 1, pad = 0;
  // Instead it adds rows of its input into a whole output, and Split::pixels counts the input's.
  // Its scratch is then kept from call to call.
  bool accumulates = false;
};

struct Kernel {
  std::string name;
  double cost = 0;  // Estimated cycles.
  int64_t scratchBytes = 0;
  Split split = {};
  std::optional<RowAccess> rows = {};
  // The operands whose memory the output may take over, element for element.
  SmallVector<const Value*> inPlace = {};
  // Whether it reads or writes this value well with these strides. Dense ones always do.
  std::function<bool(const Value*, ArrayRef<int64_t>)> accepts = {};
  bool isApproximate = false;  // Whether it rounds its inputs to fewer bits.
  Tile tile = {};              // Zeros where there is none to choose.
  WeightLayout layout = {};    // Of the weights that `emit` stores.
  // Writes the call. It runs once, after planning.
  std::function<void(Emitter&)> emit = {};

  // Its name without any sizes.
  std::string kind() const;
  Choice choice() const { return {.kernel = name, .tile = tile, .layout = layout}; }
};

using Kernels = std::vector<Kernel>;

// What a family of kernels is asked for.
struct KernelRequest {
  const Target& target;
  Packing packing = kNewestPacking;
  bool winograd = true;
  bool leastFlash = false;
  bool roundsToBFloat16 = false;
  std::optional<bool> roundsActivations = {};
  int64_t ownThreads = 1;  // Among which a kernel may share out its work by itself.
  bool inRegion = false;   // A region has no context, so it hands nothing off.
  bool hasBlob = false;    // Which may bring other weights.
  bool storesScales = false;
  bool isOpen = false;  // Whether the layer is.
  // A family takes these in place of what its cost model says, if it can.
  Tile tile = {};
  std::optional<WeightLayout> layout = {};
  const Op* tiedTo =
      nullptr;  // For a gather: the matmul whose weights, in `layout`, hold its rows.

  // What is left of an open size after whole tiles takes either idle work or more code.
  int64_t mostTilePixels() const { return isOpen ? 6 : INT64_MAX; }
  bool asksFor(StringRef form) const { return layout && layout->form == form; }
};

}  // namespace ingot
