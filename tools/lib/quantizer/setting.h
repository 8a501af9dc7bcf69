// How the quantizer runs a model.
#pragma once

#include <functional>

#include "compiler/frontend/import.h"
#include "compiler/ir/ports.h"

namespace ingot::quantizer {

// What every run of one model has in common.
struct Setting {
  ImportOptions options;
  std::vector<StatePair> states;
  std::optional<bool> compiles;  // Unset, it does where the evaluator would be slow.
  std::function<void(StringRef activity)> progress;
};

}  // namespace ingot::quantizer
