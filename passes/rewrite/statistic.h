// Recognizes a reduction behind the scalings and reshapes that exporters put around it.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// scale * sum(operand) over some axes. A mean is such a sum.
struct Sum {
  Value* operand;
  Ints axes;
  Shape shape;  // With the summed axes kept, at size 1.
  double scale;

  // `value` may have any shape with that many elements; the caller checks how it is broadcast.
  static std::optional<Sum> of(Value* value);
  int64_t count() const;
  bool isMean() const;
  // The x of which `operand` is the square, or null.
  Value* squared() const;
};

// Whether `value` is the mean of x over these axes, shaped to be broadcast against x.
bool isMeanOf(Value* value, const Value* x, ArrayRef<int64_t> axes);

}  // namespace ingot
