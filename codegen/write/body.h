// The statements of a function that carries out a plan.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

struct Body {
  std::string code;
  std::vector<LayerSummary> layers;
};

Body writeBody(Unit& unit, const Plan& plan, bool withHooks = false);

// In the source, parameters go by number: a name from the model could hide one of the runtime's.
std::string parameterName(Buffer::Kind kind, size_t index);
// "void* arena, const float* in0, float* out0", with no name for one that `body` does not use.
// `model` is null for a region.
std::string parameterList(const Plan& plan, StringRef body, const Unit* model = nullptr);
// Whether the code, comments aside, has this identifier.
bool mentions(StringRef code, StringRef word);

}  // namespace ingot
