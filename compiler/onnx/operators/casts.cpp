// Conversions between element types.
#include <cmath>

#include "compiler/onnx/building.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

// The largest finite value of a float type that a cast saturates to, or 0 for other types.
double saturationOf(DType dtype) {
  switch (dtype) {
    case DType::F4E2M1: return 6;
    case DType::F8E4M3FN: return 448;
    case DType::F8E4M3FNUZ: return 240;
    case DType::F8E5M2:
    case DType::F8E5M2FNUZ: return 57344;
    default: return 0;
  }
}

Expr saturated(Node& n, Expr x, DType to) {
  const Expr wide = x.to(workingType(x->dtype()));
  const Expr clipped = wide.clip(-saturationOf(to), saturationOf(to));
  const bool keepsInfinity = n.opset < 24 && (to == DType::F8E4M3FNUZ || to == DType::F8E5M2FNUZ);
  if (!keepsInfinity) return clipped;
  return wide.apply(ops::Abs).equals(wide.like(INFINITY)).select(wide, clipped);
}

}  // namespace

Expr converted(Node& n, Expr x, DType to) {
  const bool saturate = n.flag("saturate", true) || to == DType::F4E2M1;
  n.ignore("round_mode");
  if (x->dtype() == to) return x;
  require(to != DType::F8E8M0, "casts to f8e8m0 are not supported");
  if (saturate && saturationOf(to) != 0) return saturated(n, x, to).to(to);
  // Past the range of a narrow integer, a float wraps as it does in ONNX Runtime and NumPy.
  if (isFloat(x->dtype()) && isInt(to) && bitsOf(to) < 8) return x.to(DType::I32).to(to);
  return x.to(to);
}

Operators castOperators() {
  return {
      {"Cast", 1, 1, "round_mode=up|down|nearest saturate to",
       [](Node& n) { return converted(n, n.input(0), n.dtype("to")); }},
      {"CastLike", 2, 2, "round_mode=up|down|nearest saturate",
       [](Node& n) { return converted(n, n.input(0), n.input(1)->dtype()); }},
  };
}

}  // namespace ingot::frontend
