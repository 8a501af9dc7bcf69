// Small questions that rules ask of values.
#pragma once

#include <cmath>

#include "compiler/ir/graph.h"

namespace ingot {

// A constant's data; null for any other value, and for a constant that a dump left out.
const Tensor* dataOf(const Value* value);
// The value of a constant whose elements are all the same.
std::optional<double> scalarOf(const Value* value);
// Whether it is a constant, or a few steps from constants as a dequantized weight is.
bool isWeight(const Value* value);

// The producer if it is of this kind and the value has just one use.
Op* soleProducer(const Value* value, const OpDef& def);
// Whether they are one value, or are computed alike within a few steps.
bool sameValue(const Value* a, const Value* b);

// Whether a constant that a model holds at this precision stands for `exact`.
bool approximates(double constant, double exact, DType dtype);

// The axis along which a conv or matmul has its output channels; nothing for any other op.
std::optional<int64_t> outputChannelAxis(const Op* op);
// The only axis that is longer than 1, if there is just one.
std::optional<int64_t> onlyLongAxis(const Shape& shape);

// min(max(x, low), high) on floats, as relu, min, max and clip all are.
struct Clamp {
  Value* x;
  double low = -HUGE_VAL, high = HUGE_VAL;

  static std::optional<Clamp> of(const Op* op);
};

// A far smaller or larger one may be there to keep sums in range, and must stay where it is.
inline bool isUsualScale(std::optional<double> scale) { return scale > 1e-4 && scale < 1e4; }

}  // namespace ingot
