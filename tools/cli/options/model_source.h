// The model that a command works on, with the options that make its shapes static.
#pragma once

#include "compiler/formats/formats.h"
#include "passes/boundary.h"
#include "tools/cli/command.h"

namespace ingot {

class ModelSource {
 public:
  void declare(Options& options, std::string argument = "MODEL",
               std::string help = "An ONNX or TensorFlow Lite model, or IR text in a .ir file");

  // Named samples give their shapes to the inputs that the command line says nothing of.
  ImportedModel load(const Console& console, ArrayRef<NamedTensor> samples = {}) const;
  bool isFrozen(StringRef input) const;
  // Whether --outputs is given.
  bool isCut() const { return !options_.outputs.empty(); }
  // Keeps the pair's type and layout, and its output whether or not --outputs names it.
  void keepForState(const std::string& output, const std::string& input);
  // Lets ingot choose the type of each state.
  void makeStateOpaque() { boundary_.opaqueState = true; }
  void makeCachesHalves() { boundary_.halfCache = true; }
  // Gives these axes of inputs a length, where the model and the options leave them unbound.
  void assumeLength(std::vector<std::pair<std::string, int64_t>> axes, int64_t length) {
    options_.streamedAxes = std::move(axes);
    options_.assumedLength = length;
  }
  // Does to samples of the outputs what --last-position does to the model.
  void keepLastPositions(std::vector<NamedTensor>& outputs) const;
  // As the file has them. Empty if it cannot be read.
  ModelPorts ports() const;
  // Names unnamed samples after the inputs that no other sample or --const names, in order.
  void nameByPosition(std::vector<NamedTensor>& samples) const;

  // The options that shaped the model, each after a blank, in one spelling and without paths.
  std::string optionsText() const;

  Packing packing() const { return packing_.value_or(kNewestPacking); }
  // Takes the packing of stored weights, which --packing may not contradict.
  void adoptPacking(Packing stored);

  std::string path;

 private:
  bool isIr() const { return StringRef(path).ends_with_insensitive(".ir"); }
  ImportedModel read(const Console& console, ArrayRef<NamedTensor> samples) const;
  ImportedModel loadModel(ImportOptions options, const Console& console) const;
  ImportedModel loadIr() const;

  ImportOptions options_;
  Boundary boundary_;
  std::optional<Packing> packing_;
};

// Takes a value of --dim.
void addDimension(std::vector<std::pair<std::string, Extent>>& dims, StringRef text);

}  // namespace ingot
