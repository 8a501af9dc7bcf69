// Matrix products.

#include "compiler/onnx/building.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

Expr scaled(Expr x, double factor) {
  require(isFloat(x->dtype()) || factor == static_cast<int32_t>(std::clamp(factor, -1e9, 1e9)),
          "integers cannot be scaled by ", shortest(factor));
  return x * factor;
}

Expr gemm(Node& n) {
  Expr a = n.input(0, 2), b = n.input(1, 2);
  if (n.flag("transA")) a = permuted(a, {1, 0});
  if (n.flag("transB")) b = settled(permuted(b, {1, 0}), b);
  if (n.opset < 7) n.ignore("broadcast");
  const Expr y = scaled(times(a, b), n.real("alpha", 1));
  const double beta = n.real("beta", 1);
  return n.has(2) && beta != 0 ? plusBias(y, scaled(n.input(2), beta)) : y;
}

Expr matMul(Node& n) { return times(n.inputOfRankAtLeast(0, 1), n.inputOfRankAtLeast(1, 1)); }

}  // namespace

Operators linearOperators() {
  return {
      {"Gemm", 2, 3, "alpha beta broadcast transA transB", gemm},
      {"MatMul", 2, 2, "", matMul},
  };
}

}  // namespace ingot::frontend
