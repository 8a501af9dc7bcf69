// Operators that read at indices.

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

Expr gatherAxis(Node& n) {
  const Expr x = n.input(0);
  return gathered(x, n.input(1), n.axis(x->rank(), 0));
}

Expr gatherElements(Node& n) {
  return gatheredElements(n.input(0), n.input(1), n.axis(n.input(0)->rank(), 0));
}

Expr gatherNd(Node& n) {
  return gatheredTuples(n.input(0), n.inputOfRankAtLeast(1, 1), n.integer("batch_dims", 0));
}

Expr oneHot(Node& n) {
  const int64_t rank = n.input(0)->rank() + 1, axis = n.axis(rank, -1), depth = n.constantInt(1);
  const Expr values = flattened(n.input(2));
  require(values->elements() == 2, "it needs two values, not ", values->type());
  Expr indices = withAxis(n.input(0).to(DType::I64), axis);
  if (n.opset >= 11) indices = (indices < 0).select(indices + depth, indices);
  return indices.equals(positions(n.b, depth, axis, rank))
      .select(picked(values, 0, 1), picked(values, 0, 0));
}

Expr reverseSequence(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  const int64_t time = n.integer("time_axis", 0), batch = n.integer("batch_axis", 1);
  require((time == 0 && batch == 1) || (time == 1 && batch == 0), "its axes must be 0 and 1");
  return reversedSequences(x, n.input(1, 1), time);
}

Items topKOfAxis(Node& n) {
  const Expr x = n.input(0);
  n.ignore("sorted");  // The order is free without it.
  const int64_t axis = n.axis(x->rank(), -1);
  if (n.opset >= 10) n.scalarInput(1);
  const Extent k =
      n.opset < 10 ? Extent(n.integer("k")) : sizesOf(n, 1, {0, x->dim(axis).most()})[0];
  const auto [values, places] = topK(x, axis, k, !n.flag("largest", true));
  return {values, places};
}

Operator cumulative(const char* name, const char* kind) {
  return {name, 2, 2, "exclusive reverse", [=](Node& n) {
            return cumulated(n.input(0), kind, normalizeAxis(n.constantInt(1), n.input(0)->rank()),
                             n.flag("exclusive"), n.flag("reverse"));
          }};
}

}  // namespace

Operators gatheringOperators() {
  return {
      cumulative("CumProd", "mul"),
      cumulative("CumSum", "add"),
      {"Gather", 2, 2, "axis", gatherAxis},
      {"GatherElements", 2, 2, "axis", gatherElements},
      {"GatherND", 2, 2, "batch_dims", gatherNd},
      {"OneHot", 3, 3, "axis", oneHot},
      {"ReverseSequence", 2, 2, "batch_axis time_axis", reverseSequence},
      {"TopK", 1, 2, "axis k largest sorted", topKOfAxis},
  };
}

}  // namespace ingot::frontend
