// Products and gathers of weights in blocks.
#include "codegen/kernels/blocks/panels.h"
#include "codegen/kernels/families.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/output.h"
#include "codegen/kernels/picks.h"
#include "codegen/layer/forms.h"

namespace ingot {
namespace {

// A RoundedRun has these after its steps.
constexpr int64_t kRoundedRunNumbers = 12;

struct BlockProduct {
  Layer layer;
  BlockPanels panels;
  Epilogue epilogue;
  bool rounds;
  int64_t tileRows = 0, chunkRows = 0;

  int64_t lastAxis() const { return layer.output()->rank() - 1; }
  int64_t rowBytes() const {
    const int64_t depth = panels.weights().depth();
    return rounds ? depth + depth / panels.run() * kRoundedRunNumbers : depth * bytesOf(DType::F32);
  }

  void emit(Emitter& e) const {
    const Value* x = layer.input();
    const std::string parameters = e.declare(
        "MatMul", Members()
                      .alias("Blocks", panels.declare(e))
                      .constant("kRowStride", pixelStride(x->shape(), e.strides(x)).value())
                      .constant("kTileRows", tileRows)
                      .constant("kTailRows", e.tailOf(tileRows))
                      .constant("kChunkRows", chunkRows));
    const auto call = [&](StringRef header, StringRef function, const std::string& third) {
      e.include(header);
      e.call(instance(function, parameters),
             {e.pointer(x), panels.store(e), third, emitOutput(e, epilogue, lastAxis()), e.pixels(),
              e.blocks()});
    };
    if (rounds) return call("blocks/rounded_matmul.h", "roundedBlockMatmul", e.scratch(DType::U8));
    // For few weights the table would be most of the flash.
    if (e.target().lanes == 1 && panels.weights().bits == 4 && !panels.weights().levels &&
        panels.bytes() >= 4096)
      return call("blocks/paired_matmul.h", "pairedBlockMatmul", panels.pairs(e));
    call("blocks/matmul.h", "blockMatmul", panels.levels(e));
  }
};

// Each row has two sums of a run and two of the whole, beside eight vectors of weights. With few
// registers, those of the whole wait in memory.
int64_t tileRowsOf(int64_t rows, const KernelRequest& request) {
  const int64_t registers = request.target.vectorRegisters;
  const int64_t most = std::clamp<int64_t>((registers - 8) / (registers > 16 ? 4 : 2), 1, rows);
  return request.tile.pixels > 0 ? std::min(request.tile.pixels, most) : most;
}

}  // namespace

void addBlockMatMulKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isBlockMatMul(layer)) return;
  const Target& target = request.target;
  const BlockPanels panels(layer, request);
  const BlockWeights& weights = panels.weights();
  const bool rounds =
      !weights.levels && request.roundsActivations.value_or(layer.anchor->get(attr::mayRound));
  BlockProduct product{layer, panels, Epilogue(layer), rounds};
  const int64_t rows = layer.output()->elements() / weights.channels();
  product.tileRows = tileRowsOf(rows, request);
  const int64_t chunks =
      divideUp(rows * product.rowBytes(), std::max<int64_t>(target.level2Cache / 2, 1));
  product.chunkRows = roundUp(divideUp(rows, chunks), product.tileRows);

  const double vectors = static_cast<double>(layer.input()->elements()) / target.lanes;
  const double products = vectors * static_cast<double>(weights.channels()) / (rounds ? 3 : 1);
  const double streaming = streamingCycles(panels.bytes(), 1, target);
  Kernel kernel{
      .name = str(rounds ? "rounded " : "", "block matmul ", product.tileRows, "x", panels.width()),
      .cost = products / target.costs.productsPerCycle + streaming + product.epilogue.cost(target),
      .scratchBytes = rounds ? product.chunkRows * product.rowBytes() : 0,
      .split = {.pixels = rows,
                .tilePixels = product.tileRows,
                .blocks = divideUp(weights.channels(), panels.width()),
                .inputCycles = rounds ? 8 * vectors : vectors,
                .weightCycles = streaming,
                .cells = Ints(product.lastAxis(), 1),
                .endsAnywhere = true},
      .inPlace = product.epilogue.inPlace(),
      .isApproximate = rounds,
      .tile = {product.tileRows, panels.width()},
      .layout = panels.layout()};
  kernel.accepts = acceptsEvenPixels(product.layer, product.epilogue);
  kernel.emit = [product](Emitter& e) { product.emit(e); };
  kernels.push_back(std::move(kernel));
}

void addBlockGatherKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!layer.is(ops::BlockGather)) return;
  const BlockPanels panels(layer, request);
  const Picks picks{layer, layer.input(), panels.weights().channels()};
  kernels.push_back({.name = "gather from blocks",
                     .cost = 4 * static_cast<double>(layer.output()->elements().most()),
                     .split = picks.split(),
                     .layout = panels.layout(),
                     .emit = [=](Emitter& e) {
                       const std::string indices = picks.checked(e);
                       e.include("blocks/gather.h");
                       e.call(instance("gatherBlocks", panels.declare(e)),
                              {indices, panels.store(e), panels.levels(e),
                               e.pointer(layer.output()), picks.range(e)});
                     }});
}

}  // namespace ingot
