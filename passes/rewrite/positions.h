// Which positions of its operands an op reads for some positions of its result, along one axis.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

// first, first + step, and so on.
struct Positions {
  int64_t first = 0, count = 1, step = 1;

  int64_t last() const { return first + (count - 1) * step; }
  bool operator==(const Positions&) const = default;
};

// The results [j * group, (j + 1) * group) come from the operands' positions
// j * stride + offset + t * dilation, for each tap t.
struct PositionMap {
  const Op* op;
  int64_t axis;      // Of the result.
  Ints operandAxes;  // -1 for an operand that all positions share, or that is padding.
  int64_t group = 1, stride = 1, offset = 0, taps = 1, dilation = 1;
  std::optional<double> fill = {};  // What a position outside the operands reads as, if a number.

  // Nothing if the op treats some positions unlike others, or has open sizes.
  static std::optional<PositionMap> of(const Op& op, int64_t axis);
  // The map that has this axis for the operand.
  static std::optional<PositionMap> from(const Op& op, size_t operand, int64_t axis);

  int64_t span() const { return (taps - 1) * dilation + 1; }
  // The fewest positions that `compute` can give and that include these.
  Positions computable(Positions wanted) const;
  // The fewest evenly spaced ones that they need, and those with all that lie between.
  Positions read(Positions made) const;
  Positions spanned(Positions made) const;
  // From operands that hold one of those two, with the padding written out.
  Value* compute(Builder& b, Values operands, Positions given, Positions made) const;
};

}  // namespace ingot
