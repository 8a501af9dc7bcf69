// What the parts of `lower-quantized` share.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/arithmetic/scales.h"
#include "passes/pipeline.h"

namespace ingot::quantized {

// Less their zero points, with a scale for each output channel.
struct Weights {
  Tensor integers;
  std::string name;
  std::vector<double> scales = {};
};

// Why an op stays float, where the graph alone does not show it.
using Reasons = llvm::DenseMap<const Op*, const char*>;

constexpr const char* kFarApart = "its scales are too far apart";

struct Context {
  Packing packing;
  Reasons reasons = Reasons();
};

// What `real` is the dequantize of, if that has one scale and is i8 or, from packing 2 on, i16.
std::optional<Scaled> scaledOf(const Value* real, Packing packing);
// The same of a quantize's result.
std::optional<Destination> destinationOf(const Op& quantize, Packing packing);
// The most that the integers can be, less their zero point.
double reachOf(const Scaled& x);

// Weights of at most 8 bits, whose output channels lie along their first or their last axis.
std::optional<Weights> weightsOf(const Value* real, int64_t axis);
// One value for each position along `axis` of `shape`, if that is all `tensor` varies by.
std::optional<std::vector<double>> perChannel(const Tensor& tensor, const Shape& shape,
                                              int64_t axis);

// Ops that only choose or rearrange elements of their first operand, so that a rising function may
// be applied before them as well as after.
bool movesElements(const Op& op);

Value* clamped(Builder& b, Value* integers, const Rescale& range);

// Makes activations signed, and moves each dequantize past the ops that only move its elements.
void sinkDequantizes(Graph& graph, Packing packing);

// Each of these computes `op`, quantized, from integers alone, or gives null.
// A convolution, a matmul or a norm, or the last of the biases and scales that follow it.
Value* lowerLayer(Builder& b, const Op& op, const Destination& to, Context& context);
// Any elementwise function of one quantized tensor, the bare dequantize included.
Value* lowerToTable(Builder& b, const Op& op, const Destination& to, Packing packing);
// Adds, products of two activations, averages, resizes and softmax.
Value* lowerArithmetic(Builder& b, const Op& op, const Destination& to, Context& context);

// For a layer whose result is wanted in float: integer sums, dequantized. Null if it cannot be.
Value* lowerToSums(Builder& b, const Op& layer, Context& context);

// For a layer on floats: multiplies its result by its weights' scales, so that the kernel can take
// the weights as the integers they are. Null if they are not i8.
Value* takeScalesOut(Builder& b, const Op& layer);

void noteFloatOps(const Graph& graph, const Context& context, Remarks& remarks);

// Drops the channels between integer layers that are constant or that nothing reads, as far as
// leaves a multiple of `granule`. Gives how many.
int64_t dropDeadChannels(Graph& graph, int64_t granule);

}  // namespace ingot::quantized
