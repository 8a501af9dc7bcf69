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

Expr averagePool(Node& n) {
  const Expr x = n.input(0);
  const Window window = poolWindow(n);
  if (isFloat(x->dtype())) return activated(n, x.with(pool(n.b, x, "average", window)));
  require(isQuantizedType(x->dtype()), "it has no form for ", x->dtype());
  require(product(window.taps) << bitsOf(x->dtype()) <= INT32_MAX,
          "its sums could overflow 32 bits");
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
