// Float matrix products.
#include "compiler/ops/matmul.h"

#include "codegen/kernels/families.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"

namespace ingot {
namespace {

// A left operand whose rows are not contiguous is read in place up to this size, which stays
// cached.
constexpr int64_t kMaxTransposedElements = 8192;

struct FloatMatMul {
  Layer layer;
  bool batched;  // Whether the right operand differs through the batch.
  WeightLayout layout;
  ProductShape shape;
  Tile tile;
  Epilogue epilogue;

  int64_t lastAxis() const { return layer.output()->rank() - 1; }

  std::optional<int64_t> rowStride(ArrayRef<int64_t> strides) const {
    const Shape rows = layer.input()->shape().dropBack();
    const size_t count = batched ? 1 : rows.size();
    return evenStride(rows.takeBack(count), strides.drop_back().take_back(count));
  }

  bool accepts(const Value* value, ArrayRef<int64_t> strides) const {
    const bool contiguous = value->rank() == 0 || value->dim(-1) == 1 || strides.back() == 1;
    if (value == layer.input(0) &&
        !(rowStride(strides) &&
          (contiguous || shape.pixels * shape.depth <= kMaxTransposedElements))) {
      return false;
    }
    if (value == layer.input(1) && !(contiguous && strides[strides.size() - 2] > 0)) return false;
    return epilogue.accepts(value, strides, lastAxis());
  }

  std::string batchOffset(Emitter& e, const Value* operand) const {
    const Ints strides = e.repeatingStrides(operand);
    const int64_t kept = e.ringPixels(operand) / operand->dim(-2).most();
    return offsetExpression(kept ? str("digit<1, ", kept, ">(i)") : "i",
                            layer.output()->shape().dropBack(2), ArrayRef(strides).drop_back(2));
  }

  void emit(Emitter& e) const {
    const Value *left = layer.input(0), *right = layer.input(1);
    const bool packs = !layout.form.empty();
    const Ints leftStrides = e.strides(left);
    const Geometry geometry{.x = {shape.pixels, shape.pixels}};
    const int64_t ring = batched ? 0 : e.ringPixels(left);
    const ProductOperands operands{
        instance("Image", 1, *rowStride(leftStrides), ring), leftStrides.back(),
        packs ? 0 : std::max<int64_t>(e.strides(right)[right->rank() - 2], 1),
        ring && e.wrapsAround(left)};
    const int64_t tail =
        batched && !layer.isOpen() ? shape.pixels % tile.pixels : e.tailOf(tile.pixels);
    Members members = productMembers(geometry, shape, tile, operands, tail, e.target());
    if (batched)
      members.function("left", batchOffset(e, left)).function("right", batchOffset(e, right));
    const std::string weights = packs ? emitPanels(e, layer, layout) : e.pointer(right);
    e.include("float/conv.h");
    const std::string function = instance(!batched         ? "conv"
                                          : layer.isOpen() ? "matmulRows"
                                                           : "matmul",
                                          e.declare("MatMul", members));
    std::vector<std::string> arguments{e.pointer(left), weights,
                                       emitOutput(e, epilogue, lastAxis()), e.pixels(), e.blocks()};
    if (!left->dim(-1).isFixed()) arguments.push_back(e.intSize(left->dim(-1)));
    e.call(function, arguments);
  }
};

}  // namespace

void addMatMulKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatMatMul(layer)) return;
  const Value *right = layer.input(1), *output = layer.output();
  const bool batched = isBatched(layer);
  const Epilogue epilogue(layer, separateBiasOf(layer));
  const int64_t rows = output->elements() / output->dim(-1);
  ProductShape shape{batched ? int64_t{output->dim(-2)} : rows, right->dim(-2).most(),
                     right->dim(-1)};
  shape.mayBeFew = layer.isOpen() && right->constant() && !request.target.isMicrocontroller &&
                   right->type().bytes() > request.target.level2Cache / 4;
  const int64_t batch = rows / shape.pixels;
  const CostedTile tile = chooseTile(shape, request, kPanels);
  const WeightLayout layout = panelLayoutOf(layer, tile, request);
  const bool byMatrices = batched && !layer.isOpen();
  const FloatMatMul matmul{layer, batched, layout, shape, tile, epilogue};
  Kernel kernel{
      .name = str("matmul ", tile.pixels, "x", tile.channels),
      .cost = tile.cycles * static_cast<double>(batch) + epilogue.cost(request.target),
      .split = {.pixels = byMatrices ? batch : rows,
                .tilePixels = byMatrices ? 1 : tile.pixels,
                .blocks = divideUp(shape.channels, tile.channels),
                .inputCycles =
                    streamingCycles(layer.input()->type().most().bytes(), 1, request.target),
                .weightCycles =
                    batched ? 0 : streamingCycles(right->type().most().bytes(), 1, request.target),
                .cells = Ints(output->rank() - 1 - byMatrices, 1),
                .endsAnywhere = !request.target.isMicrocontroller || batched,
                .blockWidth = tile.channels},
      .inPlace = epilogue.inPlace(),
      .tile = tile,
      .layout = layout};
  // The rows of a batch are whole matrices: attention then runs head by head.
  if ((right->constant() || batched) && epilogue.worksByRows()) kernel.rows = RowAccess{};
  kernel.accepts = [matmul](const Value* value, ArrayRef<int64_t> strides) {
    return matmul.accepts(value, strides);
  };
  kernel.emit = [matmul](Emitter& e) { matmul.emit(e); };
  kernels.push_back(std::move(kernel));
}

}  // namespace ingot
