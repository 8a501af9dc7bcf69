// Operators that give positions.
#include "compiler/frontend/indices.h"
#include "compiler/frontend/operators/selecting.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

Builtin extremePosition(const char* name, const char* kind) {
  return {
      name, 2, 2, [=](Node& n) {
        const int64_t axis = normalizeAxis(n.constantInt(1), n.input(0)->rank());
        return withoutAxes(argReduced(n.input(0), kind, axis), {axis}).to(statedOutput(n).dtype);
      }};
}

Items greatest(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 1);
  n.scalarInput(1);
  const auto [values, places] =
      topK(x, x->rank() - 1, sizesOf(n, 1, {0, x->dim(-1).most()})[0], /*smallest=*/false);
  return {values, places.to(statedOutput(n, 1).dtype)};
}

Items distinct(Node& n) {
  const Items all = unique(n, n.input(0, 1), 0, /*keepsSorted=*/false);
  return {all[0], n.expr(all[2].value).to(statedOutput(n, 1).dtype)};
}

Expr whereTrue(Node& n) {
  require(!isQuantized(n), "it has no form for quantized integers");
  n.inputOfRankAtLeast(0, 1);
  return permuted(n.expr(nonZero(n).value), {1, 0});
}

}  // namespace

Builtins orderingOperators() {
  return {
      extremePosition("ARG_MAX", "max"), extremePosition("ARG_MIN", "min"),
      {"TOPK_V2", 2, 2, greatest},       {"UNIQUE", 1, 1, distinct},
      {"WHERE", 1, 1, whereTrue},
  };
}

}  // namespace ingot::tflite
