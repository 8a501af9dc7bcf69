// The last stage: from a plan to the files.
#pragma once

#include "codegen/layer/layer_list.h"
#include "codegen/plan/plan.h"
#include "codegen/write/generated_code.h"

namespace ingot {

// There is a plan for each variant of the target, from the best down, or else one.
// `spareBytes` is what the graph was legalized with. Throws a MismatchError unless the code accepts
// the weights that the options match.
GeneratedCode writeCode(llvm::MutableArrayRef<Plan> plans, LayerList layers, int64_t spareBytes,
                        CodegenOptions options);

// The layout of each layer's weights under this plan.
Choices layoutsOf(const Plan& plan, LayerList layers, CodegenOptions options);

}  // namespace ingot
