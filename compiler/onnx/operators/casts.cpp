// Conversions between element types.
#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/onnx/operators.h"
#include "compiler/ops/bitcast.h"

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

// An f8e8m0 is the exponent field of an f32, and 255 is its NaN.
Expr powerOfTwo(Expr x, StringRef rounding, bool saturate) {
  constexpr int kUnit = 1 << 23, kNan = 255;
  Builder& b = x.builder();
  const Expr bits = x.with(bitcast(b, x.to(DType::F32).apply(ops::Abs), DType::U32));
  const int added = rounding == "up" ? kUnit - 1 : rounding == "nearest" ? kUnit / 2 : 0;
  const Expr rounded = ((bits + added) / kUnit).min(bits.like(saturate ? kNan - 1 : kNan));
  const Expr code = x.to(DType::F32).apply(ops::IsNan).select(bits.like(kNan), rounded);
  return x.with(bitcast(b, code.to(DType::U8), DType::F8E8M0));
}

Value* reinterpret(Node& n) {
  const DType from = n.input(0)->dtype(), to = typeAttr(n, "to");
  require(bitsOf(from) == bitsOf(to) && bitsOf(to) >= 8, "cannot read ", from, " as ", to);
  if (to != DType::Bool) return bitcast(n.b, n.input(0), to);
  return n.expr(bitcast(n.b, n.input(0), DType::U8)).to(DType::Bool);
}

}  // namespace

DType typeAttr(Node& n, StringRef name, std::optional<DType> fallback) {
  if (fallback && n.integer(name, 0) == 0) return *fallback;
  const int64_t code = n.integer(name);
  const std::optional<DType> found = dtypeOfCode(code);
  if (!found) fail("it asks for ", describeMissingType(code), ", which ingot does not support");
  return *found;
}

Expr converted(Node& n, Expr x, DType to) {
  const bool saturate = n.flag("saturate", true) || to == DType::F4E2M1;
  const std::string rounding = n.word("round_mode", "up");
  if (x->dtype() == to) return x;
  if (to == DType::F8E8M0) return powerOfTwo(x, rounding, saturate);
  if (saturate && saturationOf(to) != 0) return saturated(n, x, to).to(to);
  // Past the range of a narrow integer, a float wraps as it does in ONNX Runtime and NumPy.
  if (isFloat(x->dtype()) && isInt(to) && bitsOf(to) < 8) return x.to(DType::I32).to(to);
  return x.to(to);
}

Operators castOperators() {
  return {
      {"BitCast", 1, 1, "to", reinterpret},
      {"Cast", 1, 1, "round_mode=up|down|nearest saturate to",
       [](Node& n) { return converted(n, n.input(0), typeAttr(n, "to")); }},
      {"CastLike", 2, 2, "round_mode=up|down|nearest saturate",
       [](Node& n) { return converted(n, n.input(0), n.input(1)->dtype()); }},
  };
}

}  // namespace ingot::frontend
