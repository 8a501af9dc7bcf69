// The files of a compile, and what the tools tell of them.
#pragma once

#include "codegen/options.h"
#include "codegen/text/names.h"
#include "compiler/support/files.h"

namespace ingot {

// Where a layer leaves one of its results.
struct LayerResult {
  const Value* value;
  std::optional<size_t> output;  // The model's output that holds it; otherwise the arena does.
  int64_t offset;                // In bytes.
  Ints strides;                  // In elements.
};

struct LayerSummary {
  Origins origins;
  std::string kernel;
  std::vector<Type> inputs, outputs;
  int64_t weightBytes = 0, liveBytes = 0;
  // All of its op's results; none for a copy, or where they never exist whole.
  std::vector<LayerResult> results = {};
  const Op* op = nullptr;
  double cycles = 0;  // The planner's estimate.
  Tile tile = {};
  WeightLayout layout = {};
  size_t number = 0;  // Among the choices.
  Extent macs = 0;
  std::string weightMemory = "";
};

// Bytes of the arena that are in use from one layer to another, inclusive.
struct ArenaBlock {
  int64_t offset, bytes;
  size_t firstLayer, lastLayer;
  bool isScratch, isRing;
  std::string memory;
};

struct MemoryUse {
  Memory memory;
  int64_t arenaBytes = 0, weightBytes = 0;
  // Of a second arena, where offsets that count on from the first one's end reach it.
  std::optional<int64_t> arenaStart = {};
};

// A tensor parameter of NAME_run, or with --io arena a tensor at a fixed place.
struct PortSummary {
  std::string name;
  const Value* value;
  bool isInput;
  std::string macro;  // "NET_INPUT_0"
  std::optional<int64_t> stateOffset;
  std::optional<PortQuantization> quantization;
  Type room;  // At the largest sizes.
  std::optional<StreamedPort> streamed;
};

// Where a layer runs, in a model that has an accelerator or extern ops.
struct Placement {
  std::string node;
  std::string function;  // Empty for ingot's own kernels.
  std::string whyNotHandedOff;
};

// One that the caller sets.
struct OpenDimension {
  const Symbol* symbol;
  std::string member;  // Of NAME_dims.
};

struct GeneratedCode {
  std::string symbol;  // The prefix of its functions; in upper case, of its macros.
  int64_t arenaBytes = 0, weightBytes = 0;
  State state;
  StreamFacts streamed = {};
  Extent macs = 0;
  std::function<int64_t(Extent::Values)> arenaBytesAt = {};
  std::vector<OpenDimension> dimensions = {};
  int64_t liveBytes = 0;  // The most that is alive at once: no offsets could need less.
  bool runTakesContext = false, hasHooks = false;
  bool isApproximate = false;  // Whether kRoundingTolerance applies.
  bool needsSetUp = false;     // Whether there are NAME_setup and NAME_teardown.
  std::vector<Placement> placements = {};
  // With inputs and outputs in the arena, where each one is.
  Ints inputOffsets = {}, outputOffsets = {};
  std::vector<LayerSummary> layers;
  std::vector<ArenaBlock> blocks = {};
  std::vector<MemoryUse> memories = {};
  int64_t allArenaBytes = 0;
  int64_t longestSlice = 0;                // Estimated cycles.
  std::optional<int64_t> stackBound = {};  // Where a tool has built it to find out.
  std::vector<PortSummary> ports = {};
  std::string blobFile = {};       // The one among the files that the caller must supply, if any.
  Choices choices = {};            // Which give the same kernels again.
  std::vector<OutputFile> files;   // Paths are bare file names; the header comes first.
  std::vector<std::string> notes;  // For those who build and call the files.
};

}  // namespace ingot
