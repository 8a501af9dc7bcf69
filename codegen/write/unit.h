// What the layers of one generated file share: runtime headers, declarations and weights.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <map>
#include <set>

#include "codegen/kernels/emitter.h"
#include "codegen/layer/layer_list.h"
#include "codegen/write/generated_code.h"

namespace ingot {

struct DescribedHandOff : HandOff {
  size_t layer;
  // The name of a constant; or of a function that sets a graph up, or makes a layer's from a blob.
  std::string descriptor = "";
};

// What was written for one layer.
struct LayerRecord {
  // An array of the weights, or with none a constant in the code, whose text is `role`.
  struct Use {
    std::string role;
    std::optional<size_t> array;
  };

  Choice choice;
  std::string kind = "";                     // Of its kernel, for packing 1's fingerprint.
  std::vector<Use> uses = {};                // In the order of the code.
  std::map<std::string, size_t> owned = {};  // Its arrays by role, whichever layer asked for them.

  // The role of a constant operand that is stored as it is.
  static std::string roleOfConstant(size_t position) { return str("constant", position); }
};

// The member of Sizes that has the shares of an ArenaScale. No size has such a name.
constexpr StringRef kArenaShares = "arena_shares_";

// The runtime and the layers for one machine.
struct Section {
  Target target;
  std::set<std::string> includes{"core.h"};  // Paths under runtime/.
  std::string declarations = "";
  llvm::StringMap<std::string> structs = {};  // Their names, by their text.
  std::string run = "";     // The functions that call the stages, and need no runtime.
  std::string stages = "";  // The definitions of what those call.
};

struct Unit {
  Unit(CodegenOptions options, LayerList layers);

  CodegenOptions options;
  std::string symbol;
  LayerList layers;
  std::vector<LayerRecord> records;  // One for each of the layers.
  // One for each variant of the target, from the best down. The last is being written, and in the
  // end also serves all that is outside NAME_run.
  std::deque<Section> sections;
  // Of the first section's layers, by which the others call the hooks.
  llvm::DenseMap<const Op*, size_t> hookIndices;
  std::vector<DescribedHandOff> handOffs;
  bool isApproximate = false;  // Whether any kernel is.
  std::string descriptors;     // What all sections hand off with.
  WeightPool weights;
  // For each of those arrays: the cycles of the layers that read it, and the memory that it is in.
  std::map<size_t, double> weightWork;
  std::vector<const Memory*> weightMemories;
  std::vector<MemoryUse> memories;  // Those that the target lists.
  double repeats = 1;               // Of the statements that are being written.
  WeightPool tables{{}};            // What stays in the source although there is a blob.
  // A file of weights without its arrays, and the byte at which those end.
  std::string blobHeader, blobDirectory;
  int64_t arraysEnd = 0;
  BlobIdentity blob;

  Section& section() { return sections.back(); }
  void include(StringRef runtimeHeader) { section().includes.insert(runtimeHeader.str()); }
  bool hasVariants() const { return !options.target.variants.empty(); }
  bool takesBlob() const { return options.weights == WeightStorage::Blob; }
  // Whether it has a directory and an id.
  bool describesBlob() const { return takesBlob() && kSincePacking2.contains(options.packing); }
  int64_t weightBytes() const { return weights.bytes() + tables.bytes(); }
  int64_t weightsAlignment() const { return std::max(options.target.alignment, 8); }

  // The sizes that the caller sets.
  Symbols dimensions() const;
  const State& state() const { return options.plan.state; }
  bool handsOff() const { return !handOffs.empty() || !options.target.accelerator.name.empty(); }
  // A blob's address is known only then, so the descriptor is kept in the context.
  bool describesAtSetUp(const HandOff& call) const {
    return takesBlob() && !call.layerElements.empty();
  }
  // The struct with the value of each open size.
  std::string sizesType();

  // "NET_ARENA_BYTES" for "ARENA_BYTES".
  std::string macro(StringRef suffix) const;
  std::string macroOf(const Memory& memory, StringRef suffix) const {
    return macro(str("MEMORY_", StringRef(memory.name).upper(), "_", suffix));
  }

  // Adds `struct NAME { members };` unless an equal one exists, and gives its name. Layers that use
  // equal structs share one instance of their kernel.
  std::string declareStruct(StringRef stem, StringRef members);
  // Adds `result NAME(parameters) { body }`, and gives its name.
  std::string declareFunction(StringRef stem, StringRef result, StringRef parameters,
                              StringRef body);
  // Adds `constexpr type NAME[] = {items};`, and gives its name.
  std::string declareArray(StringRef stem, StringRef type, ArrayRef<std::string> items);
  // The same among the descriptors, unless an equal one is there.
  std::string declareForDescriptor(StringRef stem, StringRef type, ArrayRef<std::string> items);

  // The index among the weights of the array that a layer owns in this role.
  size_t addWeights(size_t layer, const std::string& role, StoredArray array);
  // C++ for its first byte. With a blob, that counts from the variable `blob`.
  std::string addressOf(size_t array) const;

 private:
  std::string freshName(StringRef stem);

  llvm::StringMap<std::string> descriptorArrays_;
  llvm::StringMap<int> stemCounts_;
};

// What a blob depends on beside the layers: the family of targets, and what the header states.
std::string describeInterface(const CodegenOptions& options);

}  // namespace ingot
