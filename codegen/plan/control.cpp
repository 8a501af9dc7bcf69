#include "codegen/plan/control.h"

#include "codegen/kernels/general/hand_off.h"
#include "codegen/plan/region_kernels.h"
#include "compiler/ops/control.h"
#include "compiler/ops/extern.h"

namespace ingot {
namespace {

std::vector<SharedPlan> plansOf(const Graph& region, const Selection& selection,
                                const CodegenOptions& options) {
  std::vector<SharedPlan> plans;
  for (Plan& plan : makeRegionPlans(region, selection, options)) {
    plans.push_back(std::make_shared<const Plan>(std::move(plan)));
  }
  return plans;
}

// From one kernel to the next, the branch with the larger arena takes its next smaller plan.
void addBranchKernels(const Op& op, const Selection& selection, const CodegenOptions& options,
                      Kernels& kernels) {
  const auto firsts = plansOf(op.region(0), selection, options),
             seconds = plansOf(op.region(1), selection, options);
  auto first = firsts.begin(), second = seconds.begin();
  while (first != firsts.end() && second != seconds.end()) {
    kernels.push_back(branchKernel(op, *first, *second));
    ++((*first)->arenaBytes > (*second)->arenaBytes ? first : second);
  }
}

void addOffloadKernels(const Op& op, const Selection& selection, const CodegenOptions& options,
                       Kernels& kernels) {
  checkCanHandOff(options.storesScales);
  if (!options.fallsBack) return kernels.push_back(offloadKernel(op, options.target, {}));
  for (const SharedPlan& own : plansOf(op.region(), selection, options))
    kernels.push_back(fallbackKernel(op, own, options.target));
}

}  // namespace

Kernels controlKernels(const Op& op, const Selection& selection, const CodegenOptions& options) {
  Kernels kernels;
  if (op.is(ops::If)) {
    addBranchKernels(op, selection, options, kernels);
  } else if (op.is(ops::Offload)) {
    addOffloadKernels(op, selection, options, kernels);
  } else {
    for (const SharedPlan& body : plansOf(op.region(), selection, options))
      kernels.push_back(loopKernel(op, body, options));
  }
  llvm::stable_sort(kernels, [](const Kernel& a, const Kernel& b) { return a.cost < b.cost; });
  return kernels;
}

}  // namespace ingot
