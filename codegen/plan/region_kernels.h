// The kernels that call planned regions.
#pragma once

#include "codegen/plan/plan.h"

namespace ingot {

using SharedPlan = std::shared_ptr<const Plan>;

Kernel branchKernel(const Op& op, const SharedPlan& first, const SharedPlan& second);
Kernel loopKernel(const Op& op, const SharedPlan& body, const CodegenOptions& options);
// Hands a graph off, and runs `own` if the accelerator has refused it.
Kernel fallbackKernel(const Op& op, const SharedPlan& own, const Target& target);

}  // namespace ingot
