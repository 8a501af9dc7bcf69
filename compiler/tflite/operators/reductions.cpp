// Operators that combine the elements along axes.
#include "compiler/arithmetic/layers.h"
#include "compiler/frontend/indices.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

// An axis may be given twice.
Ints reducedAxes(Node& n) {
  Ints axes;
  for (const int64_t given : n.input(0)->rank() == 0 ? Ints() : n.constantInts(1)) {
    const int64_t axis = normalizeAxis(given, n.input(0)->rank());
    if (!llvm::is_contained(axes, axis)) axes.push_back(axis);
  }
  return axes;
}

Expr quantizedSum(Node& n, const Ints& axes, bool averages) {
  const Scaled x = scaledOf(n);
  const Destination to = destinationOf(n);
  const int64_t count = averages ? int64_t{product(permute(x.integers->shape(), axes))} : 1;
  require(count > 0, "it averages no elements");
  const Multiplier by = multiplierOfMean(x, count, to);
  if (!isQuantizedType(resultTypeOf(n)) || x.integers->elements() == 0)
    return fromSteps(n, multiplied(reduced(centered(n), "sum", axes), by));
  return n.expr(reducedByPool(n.b, x.integers, axes, [&](Value* laidOut, Attrs window) {
    return n.b.create(ops::Pool, laidOut, summing(std::move(window), x, by, to.rescale));
  }));
}

Builtin reduction(const char* name, StringRef kind) {
  return {name, 2, 2, [=](Node& n) {
            const Ints axes = reducedAxes(n);
            const bool isScaled = isQuantized(n) && kind != "max" && kind != "min";
            require(!isScaled || kind != "prod", "it has no form for quantized integers");
            const Expr y =
                isScaled ? quantizedSum(n, axes, kind == "mean") : reduced(n.input(0), kind, axes);
            return n.flag("keep_dims") ? y : withoutAxes(y, axes);
          }};
}

Expr runningTotals(Node& n) {
  const int64_t axis = normalizeAxis(n.constantInt(1), n.input(0)->rank());
  const Expr totals = cumulated(isQuantized(n) ? centered(n) : n.input(0), "add", axis,
                                n.flag("exclusive"), n.flag("reverse"));
  return isQuantized(n) ? fromTotals(n, totals) : totals;
}

}  // namespace

Builtins reductionOperators() {
  return {
      {"CUMSUM", 2, 2, runningTotals},  reduction("MEAN", "mean"),
      reduction("REDUCE_ALL", "min"),   reduction("REDUCE_ANY", "max"),
      reduction("REDUCE_MAX", "max"),   reduction("REDUCE_MIN", "min"),
      reduction("REDUCE_PROD", "prod"), reduction("SUM", "sum"),
  };
}

}  // namespace ingot::tflite
