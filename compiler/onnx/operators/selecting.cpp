// Operators that keep as many elements as their data says.
#include <cmath>

#include "compiler/frontend/indices.h"
#include "compiler/frontend/operators/selecting.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"
#include "compiler/ops/detection.h"

namespace ingot::frontend {
namespace {

Item compress(Node& n) {
  const Expr x = n.hasAttr("axis") ? n.input(0) : flattened(n.input(0));
  const int64_t axis = n.axis(x->rank(), 0);
  const Item& data = n.item(0);
  require(!data.count || (data.countedAxis == axis && x->rank() == data.value->rank()),
          "its result would have two sizes that depend on data");
  const Extent length = smaller(n.input(1, 1)->dim(0), x->dim(axis));
  const auto [places, count] =
      truePositions(n, sliced(maskedPastCount(n.b, n.item(1), 0).to(DType::Bool), 0, 0, length));
  return withCount(n, gathered(x, places, axis), axis, count);
}

Items uniqueSlices(Node& n) {
  const Expr x = n.hasAttr("axis") ? n.input(0) : flattened(n.input(0));
  return unique(n, x, n.axis(x->rank(), 0), n.flag("sorted", true));
}

Item nonMaxSuppression(Node& n) {
  // Boxes that are not there have the lowest score.
  if (!n.input(0, 3)->dim(1).isFixed() || !n.input(1, 3)->dim(2).isFixed()) {
    const Expr scores = n.input(1);
    n.replaceInput(1, enlargeAxis(n.b, scores, 2, scores.like(-INFINITY)));
    const Expr given = sliced(n.input(0), 1, 0, scores->dim(2));
    n.replaceInput(0, enlargeAxis(n.b, given, 1, given.like(0)));
  }
  Expr boxes = n.input(0, 3);
  const Shape shape = n.input(1, 3)->shape();
  require((!n.item(0).count || n.item(0).countedAxis == 1) &&
              (!n.item(1).count || n.item(1).countedAxis == 2),
          "only its number of boxes may depend on data");
  if (n.item(0).count && n.item(1).count && boxes->dim(1) > shape[2])
    boxes = sliced(boxes, 1, 0, shape[2]);
  if (n.flag("center_point_box")) {
    const Expr center = sliced(boxes, 2, 0, 2), half = sliced(boxes, 2, 2, 2) * 0.5;
    boxes = concatenated({center - half, center + half}, 2);
  }
  const auto parameter = [&](size_t index, DType dtype, double fallback) {
    return n.has(index) ? n.scalarInput(index) : n.expr(n.b.scalar(dtype, fallback));
  };
  const Expr limit = parameter(2, DType::I64, 0);
  const std::optional<Tensor> known = knownValue(limit, n.scope().session());
  const int64_t perClass = std::clamp<int64_t>(known ? known->intAt(0) : INT64_MAX, 0, shape[2]);
  const Values results =
      n.b.createAll(ops::SuppressBoxes,
                    {boxes, maskedPastCount(n.b, n.item(1), -INFINITY), limit,
                     parameter(3, DType::F32, 0), parameter(4, DType::F32, -INFINITY)},
                    {{"capacity", capacityFor(n, shape[0] * shape[1] * perClass)}});
  return withCount(n, results[0], 0, results[1]);
}

}  // namespace

Operators selectingOperators() {
  return {
      {"Compress", 2, 2, "axis", compress},
      {"NonMaxSuppression", 2, 5, "center_point_box", nonMaxSuppression},
      {"NonZero", 1, 1, "", nonZero},
      {"Unique", 1, 1, "axis sorted", uniqueSlices},
  };
}

}  // namespace ingot::frontend
