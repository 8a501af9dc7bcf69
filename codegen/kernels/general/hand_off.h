// Layers that are calls to C functions: those of the target's accelerator, and extern ops.
#pragma once

#include "codegen/kernels/kernel.h"

namespace ingot {

void checkCanHandOff(bool storesScales);

// Nothing for a layer that ingot's own kernels are to compute.
std::optional<Kernel> handOffKernel(const Layer& layer, const KernelRequest& request);

// For an offload. `callOwn`, if there is one, gives the statement that runs it on ingot's kernels.
Kernel offloadKernel(const Op& op, const Target& target,
                     std::function<std::string(Emitter&)> callOwn);

}  // namespace ingot
