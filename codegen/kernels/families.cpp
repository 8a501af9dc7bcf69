#include "codegen/kernels/families.h"

#include "codegen/kernels/general/hand_off.h"

namespace ingot {

Kernels kernelsFor(const Layer& layer, const KernelRequest& request) {
  static constexpr KernelFamily* kFamilies[] = {
      // clang-format off
      addConvKernels,
      addNarrowConvKernels,
      addWinogradKernels,
      addMatMulKernels,
      addBFloat16Kernels,
      addBlockMatMulKernels,
      addBlockGatherKernels,
      addAttentionKernels,
      addChannelwiseKernels,
      addElementwiseKernels,
      addReduceKernels,
      addSoftmaxKernels,
      addNormKernels,
      addGroupNormKernels,
      addGatherKernels,
      addResizeKernels,
      addIntegerLayerKernels,
      addIntegerMatMulKernels,
      addIntegerNormKernels,
      addIntegerSoftmaxKernels,
      addIntegerResizeKernels,
      addIntegerPoolKernels,
      addIntegerElementwiseKernels,
      addChannelLookupKernels,
      addCameraKernels,
      addPassingKernels,
      addSizeKernels,
      addOrderingKernels,
      addDetectionKernels,
      addTreeKernels,
      addSignalKernels,
      addRandomKernels,
      addPlainMatMulKernels,
      // clang-format on
  };
  Kernels kernels;
  if (layer.prologue) {
    addChannelLookupKernels(layer, request, kernels);
    return kernels;
  }
  if (std::optional<Kernel> call = handOffKernel(layer, request)) return {std::move(*call)};
  for (KernelFamily* family : kFamilies) family(layer, request, kernels);
  return kernels;
}

}  // namespace ingot
