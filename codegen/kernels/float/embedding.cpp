#include "codegen/kernels/float/embedding.h"

#include "codegen/kernels/float/product.h"
#include "codegen/layer/forms.h"

namespace ingot {
namespace {

constexpr StringRef kRows = "rows";

Kernel embeddingKernel(std::string name, const Picks& picks, WeightLayout layout,
                       std::string function, std::function<std::string(Emitter&)> store) {
  const Value* output = picks.layer.output();
  return {.name = std::move(name),
          .cost = static_cast<double>(output->elements().most()),
          .split = picks.split(),
          .layout = std::move(layout),
          .emit = [=, function = std::move(function), store = std::move(store)](Emitter& e) {
            const std::string indices = picks.checked(e);
            e.include("float/gather.h");
            e.call(function, {store(e), indices, e.pointer(output), picks.range(e)});
          }};
}

}  // namespace

void addEmbeddingKernels(const Picks& picks, const KernelRequest& request, Kernels& kernels) {
  const Value* rows = picks.layer.input();
  if (!rows->constant() || rows->dtype() != DType::F32 || rows->rank() != 2 || picks.axis != 0)
    return;
  const int64_t lanes = request.target.storedLanes(), size = rows->dim(0), depth = rows->dim(1);
  const DType element = storedTypeOf(rows, nullptr, request, kRows);
  // From the weights of the matmul that it is tied to.
  if (request.tiedTo && request.asksFor(kPanels)) {
    const Layer matmul(*request.tiedTo);
    const WeightLayout layout = request.layout.value();
    if (layout.block > 0 &&
        layout == WeightLayout{kPanels.str(),
                               storedTypeOf(matmul.input(1),
                                            separateBiasOf(matmul) ? nullptr : matmul.input(2),
                                            request, kPanels),
                               roundUp(layout.block, lanes)}) {
      kernels.push_back(embeddingKernel("gather from panels", picks, layout,
                                        instance("gatherColumns", size, depth, layout.block),
                                        [=](Emitter& e) { return emitPanels(e, matmul, layout); }));
    }
  }
  if (bitsOf(element) == 16 && depth % lanes == 0) {
    Tensor table = *rows->constant();
    kernels.push_back(embeddingKernel("gather and widen", picks, {kRows.str(), element},
                                      instance("gatherWidened", size, depth), [=](Emitter& e) {
                                        return emitNarrowed(e, element, table.shape(), {table},
                                                            [=] { return table; });
                                      }));
  }
}

}  // namespace ingot
