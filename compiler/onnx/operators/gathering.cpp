// Operators that read at indices.

#include "compiler/onnx/building.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

Expr gatherAxis(Node& n) {
  const Expr x = n.input(0);
  return gathered(x, n.input(1), n.axis(x->rank(), 0));
}

}  // namespace

Operators gatheringOperators() {
  return {
      {"Gather", 2, 2, "axis", gatherAxis},
  };
}

}  // namespace ingot::frontend
