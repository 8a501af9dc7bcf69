// The families of kernels, a file each. Each adds its candidates for a layer, if it has any.
#pragma once

#include "codegen/kernels/kernel.h"

namespace ingot {

using KernelFamily = void(const Layer& layer, const KernelRequest& request, Kernels& kernels);

KernelFamily addConvKernels;
KernelFamily addNarrowConvKernels;
KernelFamily addWinogradKernels;
KernelFamily addMatMulKernels;
KernelFamily addBFloat16Kernels;
KernelFamily addBlockMatMulKernels;
KernelFamily addBlockGatherKernels;
KernelFamily addAttentionKernels;
KernelFamily addChannelwiseKernels;
KernelFamily addElementwiseKernels;
KernelFamily addReduceKernels;
KernelFamily addSoftmaxKernels;
KernelFamily addNormKernels;
KernelFamily addGroupNormKernels;
KernelFamily addGatherKernels;
KernelFamily addResizeKernels;
KernelFamily addIntegerLayerKernels;
KernelFamily addIntegerMatMulKernels;
KernelFamily addIntegerNormKernels;
KernelFamily addIntegerPoolKernels;
KernelFamily addIntegerResizeKernels;
KernelFamily addIntegerSoftmaxKernels;
KernelFamily addIntegerElementwiseKernels;
KernelFamily addChannelLookupKernels;
KernelFamily addCameraKernels;
KernelFamily addPassingKernels;
KernelFamily addSizeKernels;
KernelFamily addOrderingKernels;
KernelFamily addDetectionKernels;
KernelFamily addTreeKernels;
KernelFamily addSignalKernels;
KernelFamily addRandomKernels;
KernelFamily addPlainMatMulKernels;

// Of all the families. Empty if none covers the layer.
Kernels kernelsFor(const Layer& layer, const KernelRequest& request);

}  // namespace ingot
