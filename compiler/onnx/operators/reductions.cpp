// Operators that combine elements along axes.
#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

using Reducer = Expr (*)(Expr x, ArrayRef<int64_t> axes);

Expr sum(Expr x, ArrayRef<int64_t> axes) { return reduced(x, "sum", axes); }

// For a function that only floats have.
Expr onFloats(Expr x, const OpDef& def) {
  if (isFloat(x->dtype())) return x.apply(def);
  return x.to(bitsOf(x->dtype()) >= 32 ? DType::F64 : DType::F32).apply(def).to(x->dtype());
}

Expr logSumExp(Expr input, ArrayRef<int64_t> axes) {
  const Expr x = input.to(workingType(input->dtype()));
  // An infinite peak is not subtracted, since that would give NaN.
  const Expr peak = reduced(x, "max", axes);
  const Expr shift = (peak.apply(ops::Abs) < INFINITY).select(peak, x.like(0));
  return (sum((x - shift).apply(ops::Exp), axes).apply(ops::Log) + shift).to(input->dtype());
}

// The axes became an input in opset `since`.
Operator reduction(const char* name, Reducer reducer, int64_t since = 18) {
  return {name, 1, 2, "axes keepdims noop_with_empty_axes", [=](Node& n) {
            const Expr x = n.input(0);
            Ints axes =
                normalizeAxes(n.intsFromAttrOrInput("axes", 1, since).value_or(Ints()), x->rank());
            if (!n.flag("noop_with_empty_axes") && axes.empty()) axes = iota(x->rank());
            llvm::sort(axes);
            const Expr y = reducer(x, axes);
            return n.flag("keepdims", true) ? y : withoutAxes(y, axes);
          }};
}

Operator argReduction(const char* name, const char* kind) {
  return {name, 1, 1, "axis keepdims select_last_index", [=](Node& n) {
            const int64_t axis = n.axis(n.input(0)->rank(), 0);
            const Expr y = argReduced(n.input(0), kind, axis, n.flag("select_last_index"));
            return n.flag("keepdims", true) ? y : withoutAxes(y, {axis});
          }};
}

// Before opset 13, these work on all the axes from `axis` on, taken as one.
Operator rowwise(const char* name, Expr (*function)(Expr x, int64_t axis)) {
  return {name, 1, 1, "axis", [=](Node& n) {
            const Expr x = n.input(0);
            const int64_t axis = n.axis(x->rank(), n.opset < 13 && x->rank() > 1 ? 1 : -1);
            const bool single = product(x->shape().dropFront(axis + 1)) == 1;
            if (n.opset >= 13 || single) return function(x, axis);
            return reshaped(function(asMatrix(x, axis), 1), x->shape());
          }};
}

Expr hardmax(Expr x, int64_t axis) {
  if (x->elements() == 0) return x;
  return argReduced(x, "max", axis)
      .equals(positions(x.builder(), x->dim(axis), axis, x->rank()))
      .to(x->dtype());
}

}  // namespace

Operators reductionOperators() {
  using Axes = ArrayRef<int64_t>;
  return {
      argReduction("ArgMax", "max"),
      argReduction("ArgMin", "min"),
      reduction("ReduceL1", [](Expr x, Axes axes) { return sum(x.apply(ops::Abs), axes); }),
      reduction("ReduceL2",
                [](Expr x, Axes axes) { return onFloats(sum(x * x, axes), ops::Sqrt); }),
      reduction("ReduceLogSum", [](Expr x, Axes axes) { return onFloats(sum(x, axes), ops::Log); }),
      reduction("ReduceLogSumExp", logSumExp),
      reduction("ReduceMax", [](Expr x, Axes axes) { return reduced(x, "max", axes); }),
      reduction("ReduceMean", [](Expr x, Axes axes) { return reduced(x, "mean", axes); }),
      reduction("ReduceMin", [](Expr x, Axes axes) { return reduced(x, "min", axes); }),
      reduction("ReduceProd", [](Expr x, Axes axes) { return reduced(x, "prod", axes); }),
      reduction("ReduceSum", sum, 13),
      reduction("ReduceSumSquare", [](Expr x, Axes axes) { return sum(x * x, axes); }),
      rowwise("Hardmax", hardmax),
      rowwise("LogSoftmax", [](Expr x, int64_t axis) { return softmaxed(x, axis, true); }),
      rowwise("Softmax", [](Expr x, int64_t axis) { return softmaxed(x, axis); }),
  };
}

}  // namespace ingot::frontend
