// What the layers of one generated file share: runtime headers, declarations and weights.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <functional>
#include <set>

#include "codegen/codegen.h"

namespace ingot {

// Values of NAME_run's result. They are part of the contract.
enum class Fault : uint8_t { IndexOutOfRange = 1, SizeOutOfRange = 2, HandOffFailed = 3 };

// A layer that calls the user's FUNCTION_setup, FUNCTION_run and FUNCTION_teardown.
struct HandOff {
  std::string function;
  std::string layerElements =
      "";  // The C type of an accelerator's tensors; empty for an extern op.
  // The name of a constant; with a blob, of a function that makes an accelerator's.
  std::string descriptor = "";

  StringRef descriptorType() const {
    return layerElements.empty() ? "ingot_operator" : "ingot_layer";
  }
};

struct Weights {
  std::string name, comment;
  int64_t bytes = 0;
  // Called when the file is written, so that only one packed array exists at a time.
  std::function<Tensor()> pack;
  int64_t offset = 0;  // In a file of weights.

  Tensor packed() const;
};

struct Unit {
  explicit Unit(CodegenOptions options);

  CodegenOptions options;
  std::string symbol;
  std::set<std::string> includes;  // Paths under runtime/.
  std::vector<HandOff> handOffs;
  std::string declarations;
  std::vector<Weights> weights;
  int64_t weightBytes = 0;
  // Of a file of weights: where its arrays end, and which code it is for.
  int64_t blobEnd;
  uint64_t fingerprint = 0;
  // What the fingerprint takes from each op's layer, and from the layer that is being written.
  llvm::DenseMap<const Op*, std::string> weightUses;
  std::string currentUses;

  bool takesBlob() const { return options.weights == WeightStorage::Blob; }
  // What the offsets of weights count from, where they are in a file.
  std::string blobName() const;

  const State& state() const { return options.plan.state; }
  bool handsOff() const { return !handOffs.empty() || !options.target.accelerator.name.empty(); }
  // A blob's address is known only then, so the descriptor is kept in the context.
  bool describesAtSetUp(const HandOff& call) const {
    return takesBlob() && !call.layerElements.empty();
  }
  // "NET_ARENA_BYTES" for "ARENA_BYTES".
  std::string macro(StringRef suffix) const;

  // Adds `struct NAME { members };` unless an equal one exists, and gives its name. Layers that use
  // equal structs share one instance of their kernel.
  std::string declareStruct(StringRef stem, StringRef members);
  // Adds `result NAME(parameters) { body }`, and gives its name.
  std::string declareFunction(StringRef stem, StringRef result, StringRef parameters,
                              StringRef body);

  // Adds the bytes as an array in the source, wherever the weights are, and gives its name.
  std::string declareBytes(StringRef stem, const Tensor& tensor);

  // Adds `constexpr type NAME[] = {items};`, and gives its name.
  std::string declareArray(StringRef stem, StringRef type, ArrayRef<std::string> items);

  // These give the address of the array of bytes. Equal tensors share one.
  std::string addWeights(int64_t bytes, StringRef comment, std::function<Tensor()> pack);
  std::string addConstant(const Tensor& tensor, StringRef comment);

 private:
  std::string freshName(StringRef stem);

  llvm::StringMap<std::string> declared_;
  llvm::StringMap<int> stemCounts_;
  llvm::DenseMap<uint64_t, SmallVector<std::pair<Tensor, std::string>, 1>> constants_;
};

// Puts `spaces` before each line.
std::string indented(StringRef lines, int spaces = 2);

}  // namespace ingot
