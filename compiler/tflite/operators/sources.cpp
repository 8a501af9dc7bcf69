// Operators that make a tensor from sizes, and not from another's elements.
#include "compiler/frontend/operators/operators.h"
#include "compiler/frontend/walk/seeds.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

Expr listOfSizes(Node& n, const Shape& sizes) {
  return n.expr(sizeValues(n.b, sizes)).to(statedOutput(n).dtype);
}

// The caller's seed takes the place of the model's.
Builtin random(const char* name, const char* kind) {
  return {name, 1, 1, [=](Node& n) {
            const Shape shape = sizesOf(n, 0);
            checkedProduct(shape);
            return drawn(n.b, kind, {statedOutput(n).dtype, shape});
          }};
}

Expr multinomial(Node& n) {
  return drawnClasses(n.input(0, 2), checkedProduct({n.constantInt(1)})).to(statedOutput(n).dtype);
}

}  // namespace

Builtins sourceOperators() {
  return {
      {"BROADCAST_ARGS", 2, 2,
       [](Node& n) { return listOfSizes(n, broadcastShapes(sizesOf(n, 0), sizesOf(n, 1))); }},
      {"FILL", 2, 2, [](Node& n) { return broadcastTo(n.scalarInput(1), sizesOf(n, 0)); }},
      {"MULTINOMIAL", 2, 2, multinomial},
      random("RANDOM_STANDARD_NORMAL", "normal"),
      random("RANDOM_UNIFORM", "uniform"),
      {"RANGE", 3, 3, range},
      {"RANK", 1, 1, [](Node& n) { return integers(n.b, {}, {n.input(0)->rank()}, DType::I32); }},
      {"SHAPE", 1, 1, [](Node& n) { return listOfSizes(n, n.input(0)->shape()); }},
      {"ZEROS_LIKE", 1, 1, [](Node& n) { return filled(n.b, n.input(0)->type(), 0); }},
  };
}

}  // namespace ingot::tflite
