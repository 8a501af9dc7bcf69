#include "codegen/kernels/op_spellings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <cmath>

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/output.h"
#include "codegen/text/names.h"
#include "compiler/ops/elementwise.h"

namespace ingot {
namespace {

std::optional<std::string> powerWithoutPow(StringRef x, double exponent) {
  if (exponent == 1) return x.str();
  if (exponent == 2) return str("mul(", x, ", ", x, ")");
  if (exponent == 3) return str("mul(mul(", x, ", ", x, "), ", x, ")");
  if (exponent == 4) return str("mul(mul(", x, ", ", x, "), mul(", x, ", ", x, "))");
  // Unlike a root, the power is positive at -0 and at minus infinity.
  std::string root =
      str("abs(sqrt(select(less(", x, ", splat(-3.40282347e38f)), neg(", x, "), ", x, ")))");
  if (exponent == 0.5) return root;
  if (exponent == -1) return str("reciprocal(", x, ")");
  if (exponent == -0.5) return str("reciprocal(", root, ")");
  return std::nullopt;
}

std::string castExpression(Emitter& e, DType from, DType to, std::string x) {
  if (!isNative(from) || !isNative(to)) e.include("small_types.h");
  if (!isNative(from)) x = str(nameOf(from).upper(), "::decode(", x, ")");
  return str(isNative(to) ? instance("scalar::cast", cTypeOf(to)) : nameOf(to).upper() + "::encode",
             "(", x, ")");
}

// Shorter forms for constant arguments. A bound that is no NaN needs no test for one.
std::optional<std::string> shortcut(const Op& op, ArrayRef<std::string> x,
                                    ArrayRef<std::optional<double>> known) {
  const auto isNumber = [&](size_t index) { return known[index] && !std::isnan(*known[index]); };
  if (op.is(ops::Pow) && known[1]) return powerWithoutPow(x[0], *known[1]);
  if (op.is(ops::Max) && isNumber(1)) return str("atLeast(", join(x), ")");
  if (op.is(ops::Min) && isNumber(1)) return str("atMost(", join(x), ")");
  if (op.is(ops::Clip) && isNumber(1) && isNumber(2)) {
    return str("atMost(atLeast(", x[0], ", ", x[1], "), ", x[2], ")");
  }
  return std::nullopt;
}

// What the runtime calls an elementwise op.
std::string runtimeName(const OpDef& def) {
  return llvm::StringSwitch<std::string>(def.name)
      .Case("bias_add", "add")
      .Case("min", "minimum")
      .Case("max", "maximum")
      .Case("and", "bitAnd")
      .Case("or", "bitOr")
      .Case("xor", "bitXor")
      .Case("not", "bitNot")
      .Default(llvm::convertToCamelFromSnakeCase(def.name));
}

}  // namespace

std::string combineFunction(const OpDef* combiner, DType dtype) {
  return instance(combiner ? "scalar::" + runtimeName(*combiner) : "overwrite", cTypeOf(dtype));
}

std::string vectorExpression(Emitter& e, const Op& op, ArrayRef<std::string> arguments,
                             ArrayRef<std::optional<double>> known) {
  e.include("float/math.h");
  if (std::optional<std::string> expression = shortcut(op, arguments, known)) return *expression;
  if (!goesByLane(op)) return str(runtimeName(op.def()), "(", join(arguments), ")");
  e.include("scalar.h");
  return str("perLane(scalar::", runtimeName(op.def()), "<float>, ", join(arguments), ")");
}

std::string scalarExpression(Emitter& e, const Op& op, ArrayRef<std::string> arguments) {
  if (op.is(ops::Cast))
    return castExpression(e, op.operand(0)->dtype(), op.result()->dtype(), arguments[0]);
  if (op.isElementwise() && op.def().scalar->isFixedPoint) e.include("fixed_point.h");
  return str("scalar::", runtimeName(op.def()), "(", join(arguments), ")");
}

}  // namespace ingot
