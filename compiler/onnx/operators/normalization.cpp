// The normalizations.
#include <cmath>
#include <limits>

#include "compiler/frontend/building.h"
#include "compiler/frontend/formulas.h"
#include "compiler/onnx/operators.h"
#include "compiler/ops/window.h"

namespace ingot::frontend {
namespace {

Expr varianceOf(Expr x, Expr mean, ArrayRef<int64_t> axes) {
  const Expr centered = x - mean;
  return reduced(centered * centered, "mean", axes);
}

// `y` has the shape of x's axes from 1 on, or of the first of those.
Expr spreadOver(Expr x, Expr y) {
  require(y->rank() >= 1 && y->rank() < x->rank() && y->shape() == x->shape().slice(1, y->rank()),
          y->type(), " does not fit the channels of ", x->type());
  return reshaped(y.to(x->dtype()), joinShapes({y->shape(), Shape(x->rank() - 1 - y->rank(), 1)}));
}

Expr perChannel(Expr x, Expr scale, Expr shift) {
  const Expr product = x * spreadOver(x, scale);
  const Expr bias = spreadOver(x, shift);
  return shift->rank() > 1 ? product + bias
                           : x.with(biasAdd(x.builder(), product, flattened(bias), 1));
}

// Whether x * scale + shift would lose digits, where data lies many deviations from 0.
bool cancels(Expr mean, Expr scale) {
  constexpr double kLargestOffset = 64;
  const Tensor* offsets = (mean * scale)->constant();
  return offsets && llvm::any_of(offsets->doubles(),
                                 [](double offset) { return std::abs(offset) > kLargestOffset; });
}

Items batchNormalization(Node& n) {
  const Expr input = n.inputOfRankAtLeast(0, 1);
  Expr x = input->rank() == 1 ? withAxis(input, 1) : input;
  const DType wide = workingType(x->dtype());
  n.ignore("spatial");  // The parameters' shapes say the same.
  n.ignore("is_test");
  const double momentum = n.real("momentum", 0.9);
  Expr mean = n.input(3).to(wide), variance = n.input(4).to(wide);
  Items results(1);
  if (n.flag("training_mode")) {
    Ints axes = iota(x->rank());
    axes.erase(axes.begin() + 1);
    const Expr batchMean = reduced(x.to(wide), "mean", axes);
    const Expr batchVariance = flattened(varianceOf(x.to(wide), batchMean, axes));
    for (const auto& [running, current] :
         {std::pair(mean, flattened(batchMean)), std::pair(variance, batchVariance)}) {
      results.push_back((running * momentum + current * (1 - momentum)).to(n.input(3)->dtype()));
    }
    mean = flattened(batchMean);
    variance = batchVariance;
  }
  const Expr scale = n.input(1).to(wide) / (variance + n.real("epsilon", 1e-5)).apply(ops::Sqrt);
  Expr shift = n.input(2).to(wide);
  if (cancels(mean, scale) && !keepsFault(n, "loses digits to its large mean")) {
    x = x - spreadOver(x, mean);
  } else {
    shift = shift - mean * scale;
  }
  results[0] = reshaped(perChannel(x, settled(scale, n.input(1)), settled(shift, n.input(2))),
                        input->shape());
  return results;
}

Expr instanceNormalization(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 3);
  return perChannel(normalized(x, "layer", axesFrom(2, x->rank()), n.real("epsilon", 1e-5)),
                    n.input(1, 1), n.input(2, 1));
}

Expr groupNormalization(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  n.ignore("stash_type");  // A norm sums in f32 or wider.
  const int64_t groups = n.positive("num_groups");
  require(x->dim(1) % groups == 0, x->dim(1), " channels do not split into ", groups, " groups");
  const Extent perGroup = product(x->shape().dropFront()) / groups;
  Expr y =
      normalized(reshaped(x, {x->dim(0), groups, perGroup}), "layer", {2}, n.real("epsilon", 1e-5));
  // Before opset 21 the scale and the bias are per group.
  if (n.opset >= 21 || n.input(1, 1)->elements() != groups) y = reshaped(y, x->shape());
  return reshaped(perChannel(y, n.input(1, 1), n.input(2, 1)), x->shape());
}

Items layerNormalization(Node& n) {
  const Expr x = n.input(0);
  const Ints axes = axesFrom(n.axis(x->rank(), -1), x->rank());
  const double epsilon = n.real("epsilon", 1e-5);
  const DType stash = typeAttr(n, "stash_type", DType::F32);
  const Expr y = plusBias(normalized(x, "layer", axes, epsilon) * n.input(1), n.optionalInput(2));
  if (!n.wants(1) && !n.wants(2)) return y;
  const Expr mean = reduced(x.to(stash), "mean", axes);
  const Expr deviation = (varianceOf(x.to(stash), mean, axes) + epsilon).apply(ops::Sqrt);
  return {y, mean, deviation.apply(ops::Reciprocal)};
}

Expr rmsNormalization(Node& n) {
  const Expr x = n.input(0), scale = n.input(1);
  n.ignore("stash_type");
  const Ints axes = axesFrom(n.axis(x->rank(), -1), x->rank());
  return normalized(x, "rms", axes, n.real("epsilon", 1e-5)).to(scale->dtype()) * scale;
}

Expr lpNormalization(Node& n) {
  const Expr x = n.input(0);
  const int64_t axis = n.axis(x->rank(), -1), p = n.integer("p", 2);
  require(p == 1 || p == 2, "p is ", p, ", not 1 or 2");
  // A row whose norm is 0, if only because its squares underflow, becomes zero.
  if (p == 1) {
    const Expr norm = reduced(x.apply(ops::Abs), "sum", {axis});
    return x / norm.equals(x.like(0)).select(x.like(1), norm);
  }
  if (keepsFault(n, "magnifies a vector whose squares underflow")) {
    return normalized(x, "l2", {axis}, std::numeric_limits<float>::min());
  }
  const Expr squares = reduced(x * x, "sum", {axis}), zero = x.like(0);
  return x * squares.equals(zero).select(zero, squares.apply(ops::Sqrt).apply(ops::Reciprocal));
}

Expr meanVarianceNormalization(Node& n) {
  const Expr x = n.input(0);
  Ints axes = normalizeAxes(n.ints("axes", {0, 2, 3}), x->rank());
  llvm::sort(axes);
  const Expr mean = reduced(x, "mean", axes);
  return (x - mean) / (varianceOf(x, mean, axes).apply(ops::Sqrt) + 1e-9);
}

// The sum over neighbouring channels is a pool that takes the channels as its one spatial axis.
Expr localResponseNormalization(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  const int64_t size = n.positive("size");
  return locallyNormalized(x, 1,
                           {size, n.real("alpha", 1e-4), n.real("beta", 0.75), n.real("bias", 1)});
}

}  // namespace

Operators normalizationOperators() {
  return {
      {"BatchNormalization", 5, 5, "epsilon is_test momentum spatial training_mode",
       batchNormalization},
      {"GroupNormalization", 3, 3, "epsilon num_groups stash_type", groupNormalization},
      {"InstanceNormalization", 3, 3, "epsilon", instanceNormalization},
      {"LRN", 1, 1, "alpha beta bias size", localResponseNormalization},
      {"LayerNormalization", 2, 3, "axis epsilon stash_type", layerNormalization},
      {"LpNormalization", 1, 1, "axis p", lpNormalization},
      {"MeanVarianceNormalization", 1, 1, "axes", meanVarianceNormalization},
      {"RMSNormalization", 2, 2, "axis epsilon stash_type", rmsNormalization},
      // ONNX Runtime's earlier name for it.
      {"SimplifiedLayerNormalization", 2, 2, "axis epsilon stash_type", rmsNormalization},
  };
}

}  // namespace ingot::frontend
