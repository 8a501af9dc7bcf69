// What a compile is asked for.
#pragma once

#include <string>
#include <vector>

#include "codegen/layer/state.h"
#include "codegen/weights/choices.h"
#include "compiler/ir/packing.h"
#include "compiler/target/target.h"

namespace ingot {

// What the planner aims for, and how the caller runs the model.
struct PlanOptions {
  bool leastRam = false;                 // Rather than least time.
  std::optional<int64_t> ramLimit = {};  // On the arena's bytes.
  bool squeezesRegions = false;          // Set by makeModelPlan, where the limit needs it.
  bool ioInArena = false;
  int64_t threads = 1;
  // With a value there is NAME_step, whose slices each take about this many cycles at most.
  std::optional<int64_t> sliceCycles = {};
  // It stays outside the arena. Set by compile.
  State state = {};
  std::vector<Memory> fastMemories = {};  // Beside the arena. Set by compile.
  Symbols sizes = {};                     // Whose values the arena holds. Set by compile.
};

// Where the packed weights go: into the source; into a file that the assembler takes in; or into a
// file that the caller supplies at run time.
enum class WeightStorage : uint8_t { Source, Incbin, Blob };

// The integers of an input or an output stand for (integer - zero) * scale.
struct PortQuantization {
  bool isInput = false;
  size_t index = 0;
  float scale = 1;
  int64_t zero = 0;
};

// Code accepts the files of weights that agree with it in this.
struct BlobIdentity {
  Packing packing = kNewestPacking;
  uint64_t fingerprint = 0;
  int64_t bytes = 0;  // Of the whole file.
  bool operator==(const BlobIdentity&) const = default;
};

// What a file of weights says of itself. One of packing 1 has only its identity.
struct BlobDescription {
  std::string path;
  BlobIdentity identity;
  bool storesScales = false;
  Choices choices = {};                     // The layouts.
  std::vector<std::string> directory = {};  // A line for each layer.
};

// What the results of kernels that round their inputs may be off by, as a share of an output's
// largest magnitude.
constexpr double kRoundingTolerance = 0.03;

struct CodegenOptions {
  std::string name;  // Names the files, and made into an identifier, the symbols.
  // The files state these. The options are those that the frontend took.
  std::string modelName, modelHash, modelOptions;
  Target target;
  Packing packing = kNewestPacking;
  std::vector<std::string> disabledPasses = {};
  // The code calls NAME_LAYER_BEGIN(index) and NAME_LAYER_END(index, arena) around each layer,
  // where the build defines those macros.
  bool layerHooks = false;
  std::vector<StatePair> states = {};
  bool opaqueState = false;
  StreamRequest stream = {};
  // Whether weights that f16 or bf16 holds exactly are stored so.
  bool halfWeights = true;
  PlanOptions plan;
  bool winograd = true;
  bool fallsBack = false;         // To its own kernels, where an accelerator refuses a graph.
  bool leastFlash = false;        // Rather than least time.
  bool roundsToBFloat16 = false;  // Whether products may, on a target that withBFloat16 gave.
  // Whether the inputs of weights in blocks become bytes. Unset, each op says.
  std::optional<bool> roundsActivations = {};
  std::optional<Choices> choices = {};
  std::string weightsSection;  // Empty for the compiler's own choice.
  WeightStorage weights = WeightStorage::Source;
  // Whether the blob holds every scale and zero point, and the code none.
  bool storesScales = false;
  std::string weightsId;                               // The user's own, in the blob's header.
  std::optional<BlobDescription> matchedWeights = {};  // Which the code must accept.
  bool linkRuntime = false;  // Include the installed runtime instead of a copy.
  // Set by prepare.
  bool isPrepared = false;
  std::vector<PortQuantization> quantization = {};
  StreamFacts streamed = {};
  // With a tensor for each input there is NAME_selftest.
  std::optional<Tensors> selfTestInputs = {};
};

}  // namespace ingot
