// Ops that combine the elements along some axes. All keep the operand's rank.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// {kind, axes}; kind is sum, mean, prod, max or min. Over no elements it gives the identity, and
// max and min give NaN if any element is NaN.
extern const OpDef Reduce;
// {kind, axis, last?}; kind is max or min. Gives the i64 position of the first, or last, extreme.
extern const OpDef ArgReduce;
extern const OpDef Softmax;  // {axis, log?}
// {kind, axes, epsilon}, without scale or shift:
//   layer  (x - mean) / sqrt(variance + epsilon)
//   rms    x / sqrt(mean(x * x) + epsilon)
//   l2     x / max(sqrt(sum(x * x)), epsilon)
extern const OpDef Norm;
// {groups, epsilon, channels_last?}: a layer norm over each group of neighbouring channels, with
// all of its pixels. The layouts are a convolution's.
extern const OpDef GroupNorm;
}  // namespace ops

// A view of the op's operand, and the axes of it along which the op combines elements.
struct Grouping {
  Shape shape;
  Ints axes;

  static Grouping of(const Op& op);
};

Value* reduce(Builder& b, Value* x, StringRef kind, ArrayRef<int64_t> axes);

// The scalar that changes nothing in a reduction of this kind.
Tensor identityOf(StringRef kind, DType dtype);

}  // namespace ingot
