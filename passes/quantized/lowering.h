// What the parts of `lower-quantized` share.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/ops/quantized.h"

namespace ingot::quantized {

// Real numbers as scale * (integers - zero), with i8 integers.
struct Source {
  Value* integers;
  double scale;
  int64_t zero;
};

// The i8 form in which a real value is wanted. The clamps on the way there narrow its range.
struct Destination {
  double scale;
  Rescale rescale;

  int64_t quantize(double real) const;
};

// Why an op stays float, where the graph alone does not show it.
using Reasons = llvm::DenseMap<const Op*, const char*>;

// What `real` is the dequantize of, if that is i8 with one scale.
std::optional<Source> sourceOf(const Value* real);
// The same of a quantize's result.
std::optional<Destination> destinationOf(const Op& quantize);

// Ops that only choose or rearrange elements of their first operand, so that a rising function may
// be applied before them as well as after.
bool movesElements(const Op& op);
// `op` with another first operand.
Value* reapply(Builder& b, const Op& op, Value* first);
// Which axis of `to` is this axis of `from`, if a reshape leaves it whole.
std::optional<int64_t> axisAfterReshape(ArrayRef<int64_t> from, int64_t axis, ArrayRef<int64_t> to);

// Makes activations i8, and moves each dequantize past the ops that only move its elements.
void sinkDequantizes(Graph& graph);

// Each of these computes `op`, quantized, from integers alone, or gives null.
// A convolution or a matmul, or the add of its bias.
Value* lowerLayer(Builder& b, const Op& op, const Destination& to, Reasons& reasons);
// Any elementwise function of one quantized tensor, the bare dequantize included.
Value* lowerToTable(Builder& b, const Op& op, const Destination& to);
// Adds, products, averages, resizes and softmax.
Value* lowerArithmetic(Builder& b, const Op& op, const Destination& to, Reasons& reasons);

// For a layer whose result is wanted in float: integer sums, dequantized. Null if it cannot be.
Value* lowerToSums(Builder& b, const Op& layer, Reasons& reasons);

// Drops the channels between integer layers that are constant or that nothing reads, as far as
// leaves a multiple of `granule`. Gives how many.
int64_t dropDeadChannels(Graph& graph, int64_t granule);

}  // namespace ingot::quantized
