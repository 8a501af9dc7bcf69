// A folder of test data, as samples for the model in it.
#pragma once

#include "tools/cli/options/compilation.h"

namespace ingot {

struct Sample {
  std::string name;
  Tensors inputs;
  Tensors expected;  // Empty where no file gives them.
};

struct DataSets {
  ImportedModel model;
  std::vector<Sample> samples;
  std::optional<double> tolerance;
  bool areConsecutive;  // Whether they hold no state, and so are calls after a reset.
};

// The source names the folder, and afterwards the model's file.
DataSets loadDataSets(ModelSource& source, Compilation& compilation, int64_t seed,
                      const Console& console);

}  // namespace ingot
