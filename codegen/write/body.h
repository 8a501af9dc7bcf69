// The statements of a function that carries out a plan.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

struct Body {
  std::string code;
  std::vector<LayerSummary> layers;
  int64_t slices = 0;  // With any, the code runs the one that the variable `position` names.
};

// Only the model's own body has hooks and slices; a region's does not.
Body writeBody(Unit& unit, const Plan& plan, bool isModel);

}  // namespace ingot
