// The descriptor of a machine: what it offers, what that costs, and what it forbids. Nothing else
// in the compiler knows one machine from another.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/target/accelerator.h"
#include "compiler/target/limits.h"
#include "compiler/target/memory.h"

namespace ingot {

// The sums that a kernel keeps in registers.
struct Tile {
  int64_t pixels = 0, channels = 0;
  bool operator==(const Tile&) const = default;
};

struct InstructionSet {
  std::string folder = "portable";       // Of runtime/isa.
  std::vector<std::string> macros = {};  // What generated code defines for that folder's files.
  std::string architecture = "";         // As a triple starts; empty for any.
  std::string cpuHeader = "";            // Of runtime/isa/cpu, where processors differ.
};

// How a file for several machines gets one's instructions without a flag of the compiler's.
struct Switch {
  std::string instructions = "";         // As the attribute `target` names them.
  std::string features = "";             // Those that it needs, as its cpuHeader names them.
  std::vector<std::string> macros = {};  // Which tell the runtime that they are on.
};

// The vectors of machines that read one copy of the weights.
struct LaneRange {
  int least, most;
};

// What a tile of floats needs beside its sums.
enum class TileOperands : uint8_t {
  ShorterSide,        // That side stays in registers while the longer one streams past.
  BothSides,          // The compiler loads all of a step's operands ahead.
  InGeneralRegisters  // The inputs, which leave room for few pixels' pointers.
};

// The integer primitives of runtime/isa. A `run` is how many of a channel's weights lie together,
// and costs are estimated cycles.
struct IntegerUnit {
  struct Panel {
    std::vector<Tile> tiles;
    int64_t depthStep, channelStep;  // To which a window and a last block are rounded.
    int64_t run;
    bool widens = false;    // Whether it keeps windows as int16.
    bool oneSpace = false;  // Whether it gathers all its windows in one place.
    bool folds = false;     // Whether its FoldedPanel is quicker.
    // Tiles since packing 2, each with the least depth that it takes.
    std::vector<std::pair<Tile, int64_t>> newerTiles = {};
  } panel;
  // For inputs of 16 bits, where it differs; for weights of 4 bits, if they are ever kept so; and
  // for both, where it differs from that.
  std::optional<Panel> widePanel = {}, nibblePanel = {}, wideNibblePanel = {};
  struct Taps {
    int64_t channels, run;
    bool fasterInFloats = false;
    int64_t byteChannels = 0;  // Of its tile for weights in bytes, if it has one.
  } taps;
  // With no pixels in its largest tile, Winograd would not pay.
  struct Shorts {
    Tile tile;
    int64_t run = 0;
    double product = 0;
  } shorts = {};
  // Which layers run on the dot product of four bytes, and what its inputs have added to them.
  struct Quads {
    bool dense = false, depthwise = false;
    int64_t inputOffset = 0;
    bool inParts = false;  // Whether two products of int16 pairs stand in for it.
  } quads = {};
  int64_t vectorBytes;  // That a window's copy moves at a time.
  double product, input, weight, result;

  const Panel& panelFor(DType input, int weightBits = 8) const {
    const std::optional<Panel>& wide = weightBits == 4 ? wideNibblePanel : widePanel;
    return input == DType::I16 && wide ? *wide : weightBits == 4 ? nibblePanel.value() : panel;
  }
};

// For the cost model. Packing 1 depends on all but `factors`, so a fit changes only those.
struct Costs {
  double productsPerCycle = 2, loadsPerCycle = 2;
  double sumLatency = 4;  // The cycles until a sum is ready for its next term.
  // Cycles for each byte of weights, when first read, and when read again from past the caches.
  double firstRead = 0.1, reread = 0.02;
  // Cycles for each byte of tensors that lie in the second cache, and past it.
  double level2 = 0.004, memory = 0.04;
  // By kind of kernel: measured time over estimated time, as tools/benchmark/fit.py gives it.
  std::map<std::string, double> factors = {};
};

// What only some of a target's processors have.
struct Extension {
  std::string compilerFlag, hostFeature;
};

// The QEMU machine on which `verify` runs a microcontroller's code.
struct EmulatedBoard {
  std::string machine;
  int megahertz = 0;
  uint32_t boot = 0, flash = 0, ram = 0;
  bool hasM4Timings = false;
};

struct Target {
  std::string name;
  std::string description;
  InstructionSet isa = {};
  std::vector<std::string> compilerFlags = {};
  // `host` is the last target whose features the processor has, by LLVM's names.
  std::optional<std::vector<std::string>> hostFeatures = {};
  // Targets that agree in this can read the same layouts of weights. Blobs depend on the text.
  std::string weightsFamily;

  // It does one thing at a time, has no caches, and keeps its weights in scarce flash.
  bool isMicrocontroller = false;
  bool hasFpu = true;
  int lanes = 4;             // Floats in a vector.
  int vectorRegisters = 16;  // Bounds the register tiles.
  int alignment = 16;        // Of the arena, its tensors and the weights.
  int addressBits = 64;
  int64_t level1Cache = 0, level2Cache = 0;  // For data, in bytes.
  TileOperands tileOperands = TileOperands::ShorterSide;
  IntegerUnit integers;
  std::optional<Extension> bfloat16 = {};  // A dot product of pairs.
  Costs costs = {};
  std::optional<EmulatedBoard> board = {};

  // A target for several machines lists them from the least up, and is otherwise like the last.
  std::vector<Target> variants = {};
  Switch switchedOn = {};
  std::optional<LaneRange> sharedLanes = {};  // Where their vectors differ.

  // From a target file.
  Limits limits = {};
  Accelerator accelerator = {};
  std::vector<Memory> memories = {};

  bool hasByteVectors() const { return !isMicrocontroller && integers.vectorBytes > 1; }
  // To which stored channels are padded, and the fewest that any reader's vector has.
  int storedLanes() const { return sharedLanes ? sharedLanes->most : lanes; }
  int leastLanes() const { return sharedLanes ? sharedLanes->least : lanes; }
};

// One of its variants, with what a target file has added.
Target variantOf(const Target& target, size_t index);

// Those for tensors but the slowest, which is the arena's.
std::vector<Memory> fastMemoriesOf(const Target& target);

ArrayRef<Target> builtinTargets();

// By name, in any letter case. `host` is the best built-in target that this machine runs.
Target findTarget(StringRef name);

// With the flags and the features of its bfloat16 extension. Throws if it has none.
Target withBFloat16(Target target);

}  // namespace ingot
