// The pools. On quantized numbers they keep the scale.
#include "compiler/arithmetic/layers.h"
#include "compiler/tflite/parts/numbers.h"
#include "compiler/tflite/parts/windows.h"

namespace ingot::tflite {
namespace {

Window poolWindow(Node& n) {
  return windowOf(n, n.input(0)->shape(),
                  {n.positive("filter_height"), n.positive("filter_width")});
}

// As i64.
Expr windowSums(Expr x, const Window& window) {
  if (window.taps == Ints(window.spatialOf(x->shape())) && llvm::count(window.pads, 0) == 4)
    return reduced(x.to(DType::I64), "sum", {1, 2});
  const Shape taps = joinShapes({{x->dim(3), 1}, window.taps});
  spendWork(checkedProduct(taps));
  Builder& b = x.builder();
  return x.with(
      conv(b, x, b.constant(Tensor::filled({DType::I8, taps}, 1), "ones"), window, x->dim(3)));
}

Expr averageOfShorts(Expr x, const Window& window) {
  const Expr ones = filled(x.builder(), {DType::I16, {1, x->dim(1), x->dim(2), 1}}, 1);
  const Expr sums = windowSums(x, window), counts = settled(windowSums(ones, window), ones.like(1));
  const Expr half = counts / 2;
  return ((sums < 0).select(sums - half, sums + half) / counts).to(DType::I16);
}

Expr averagePool(Node& n) {
  const Expr x = n.input(0);
  const Window window = poolWindow(n);
  if (isFloat(x->dtype())) return activated(n, x.with(pool(n.b, x, "average", window)));
  if (x->dtype() == DType::I16) return activated(n, averageOfShorts(x, window));
  Attrs attrs = window.attrs();
  attrs.set(attr::kind, "average");
  attrs.set(attr::window, window.taps);
  require(!attrs.has(attr::pads) || x->shape().dropFront().isFixed(),
          "what its windows count would depend on open sizes");
  const int64_t centre = statedInput(n, 0).dtype == DType::U8 ? -128 : 0;
  return x.with(
      n.b.create(ops::Pool, {x}, quantized::averaging(attrs, centre, destinationOf(n).rescale)));
}

Expr maxPool(Node& n) { return activated(n, n.expr(pool(n.b, n.input(0), "max", poolWindow(n)))); }

Expr rootMeanSquarePool(Node& n) {
  const Expr x = n.input(0);
  require(isFloat(x->dtype()), "it has no form for integers");
  return activated(n, x.with(pool(n.b, x * x, "average", poolWindow(n))).apply(ops::Sqrt));
}

}  // namespace

Builtins poolingOperators() {
  return {
      {"AVERAGE_POOL_2D", 1, 1, averagePool},
      {"L2_POOL_2D", 1, 1, rootMeanSquarePool},
      {"MAX_POOL_2D", 1, 1, maxPool},
  };
}

}  // namespace ingot::tflite
