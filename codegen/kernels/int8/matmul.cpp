// Products of two integer tensors that both come at run time.
#include "codegen/kernels/families.h"
#include "codegen/kernels/int8/arguments.h"
#include "codegen/kernels/int8/panels.h"
#include "codegen/layer/strides.h"

namespace ingot {
namespace int8 {
namespace {

struct IntegerMatMul {
  Layer layer;
  PanelProduct product;

  const Op& op() const { return *layer.anchor; }
  int64_t zero(int operand) const { return op().get(attr::inputZeros)[operand]; }
  // Each channel has a bias, a zero point and up to two words of its multiplier.
  int64_t packedBytes() const { return roundUp(product.width() * (product.depth() + 16), 64); }

  bool accepts(const Value* value, ArrayRef<int64_t> strides) const {
    if (value != layer.input() && value != layer.output()) return true;
    return (value->dim(-1) == 1 || strides.back() == 1) &&
           (value->dim(-2) == 1 || strides.end()[-2] >= value->dim(-1));
  }

  static std::string rowsOf(const Emitter& e, const Value* x) {
    return instance("Image", 1, x->dim(-2) == 1 ? int64_t{x->dim(-1)} : e.strides(x).end()[-2]);
  }

  void emit(Emitter& e) const {
    const Value *left = layer.input(0), *right = layer.input(1), *out = layer.output();
    const Geometry geometry{.y = {product.pixels, product.pixels}};
    Members members = geometry.members(rowsOf(e, left));
    product
        .addTo(members, product.pixels % product.tile.pixels != 0, e.storesScales() || zero(1) != 0)
        .alias("Out", rowsOf(e, out))
        .constant("kInChannels", product.window)
        .constant("kOutChannels", product.channels)
        .constant("kRightRowStride", e.strides(right).end()[-2])
        .constant("kRightColumnStride", e.strides(right).back())
        .constant("kPackedBytes", packedBytes());
    for (const auto& [name, x] : {std::pair{"left", left}, {"right", right}, {"out", out}})
      members.function(
          name, offsetExpression("i", x->shape().dropBack(2), ArrayRef(e.strides(x)).drop_back(2)));
    const Multiplier by = multiplierIn(op().attrs());
    e.include("int8/matmul.h");
    e.call(instance("matmulInt8", e.declare("MatMul", members)),
           {e.pointer(left), e.pointer(right), e.pointer(out), rescaleOf(e, op()).value,
            e.scaleNumber("first-zero", zero(0), left->dtype()),
            e.scaleNumber("second-zero", zero(1)), e.scaleNumber("multiplier", by.value),
            e.scaleNumber("shift", by.shift), e.scratch(DType::I8), e.pixels()});
  }

  Kernel kernel() const {
    const int64_t matrices = ingot::product(layer.output()->shape().dropBack(2));
    const double cycles =
        product.cycles() + 3 * static_cast<double>(product.window * product.channels) +
        product.unit->result * static_cast<double>(product.pixels * product.channels);
    return {.name = str("integer batched matmul ", product.tile.pixels, "x", product.tile.channels),
            .cost = cycles * static_cast<double>(matrices),
            .scratchBytes = packedBytes() + product.scratchBytes(false),
            .split = {.pixels = matrices},
            .accepts = std::bind_front(&IntegerMatMul::accepts, *this),
            .tile = product.tile,
            .emit = std::bind_front(&IntegerMatMul::emit, *this)};
  }
};

}  // namespace
}  // namespace int8

void addIntegerMatMulKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!layer.is(ops::ScaledMatMul)) return;
  const Value* left = layer.input();
  const int8::PanelProduct whole{&request.target.integers,
                                 left->dtype(),
                                 int8::WeightForm::Bytes,
                                 left->dim(-2),
                                 1,
                                 left->dim(-1),
                                 layer.output()->dim(-1)};
  for (const int8::PanelProduct& product : whole.tilings(request.packing))
    kernels.push_back(int8::IntegerMatMul{layer, product}.kernel());
}

}  // namespace ingot
