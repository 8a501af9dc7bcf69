// The statements that carry out a plan, stage by stage.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// What statements take from the function around them.
struct Needs {
  std::set<std::string> names;  // Of its variables: arena, context, blob, slice, in0, out0...
  bool canFail = false;         // Whether they may return a fault.
};

struct StageCode {
  std::string name;     // "layer3", or "layers4To6"
  std::string heading;  // Comments that name its layers.
  std::string statements;
  Needs needs;
  int64_t slices = 0;  // With any, it runs the one that the variable `slice` names.
};

struct Body {
  std::vector<StageCode> stages;
  std::vector<LayerSummary> layers;
  int64_t slices = 0;
  int64_t longestSlice = 0;  // In estimated cycles.
};

// Only the model's own body has hooks and slices; a region's does not.
Body writeBody(Unit& unit, const Plan& plan, bool isModel);

}  // namespace ingot
