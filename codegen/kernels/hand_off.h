// Layers that are calls to C functions: those of the target's accelerator, and extern ops.
#pragma once

#include "codegen/plan/plan.h"

namespace ingot {

// Nothing for a layer that ingot's own kernels are to compute.
std::optional<Kernel> handOffKernel(const Layer& layer, const CodegenOptions& options);

// Of all the layers but copies.
std::vector<Placement> placementsOf(const Plan& plan, const CodegenOptions& options);

}  // namespace ingot
