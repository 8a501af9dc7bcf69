// The model that a command works on, with the options that make its shapes static.
#pragma once

#include "compiler/onnx/import.h"
#include "passes/boundary.h"
#include "tools/cli/command.h"

namespace ingot {

class ModelSource {
 public:
  void declare(Options& options, std::string argument = "MODEL",
               std::string help = "An ONNX model, or IR text in a .ir file");

  // Named samples give their shapes to the inputs that the command line says nothing of.
  ImportedModel load(const Console& console, ArrayRef<NamedTensor> samples = {}) const;
  bool isFrozen(StringRef input) const;
  // Names unnamed samples after the inputs that no other sample or --const names, in order.
  void nameByPosition(std::vector<NamedTensor>& samples) const;

  std::string path;
  Boundary boundary;

 private:
  ImportedModel read(const Console& console, ArrayRef<NamedTensor> samples) const;
  ImportedModel loadOnnx(ImportOptions options, const Console& console) const;
  ImportedModel loadIr() const;

  ImportOptions options_;
};

}  // namespace ingot
