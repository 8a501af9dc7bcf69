// Sums of products of quantized numbers, and how they become a layer's result.
#pragma once

#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {

// Weights or a second activation, less their zero points. A constant is i8 where that holds it.
Expr centeredWeights(Node& n, size_t index);
// The scale of each of the weights' channels along an axis, as the file has them.
std::vector<double> channelScalesOf(Node& n, size_t index, int64_t axis);

// Makes a convolution or a matmul, whose padding reads as `padding`.
using Product = llvm::function_ref<Expr(Expr x, Expr weights, int64_t padding)>;
// The sums over (x - zero) * weight, plus a rank-1 bias that may be null: i32 for i8 and where they
// fit that, and else i64. The channels lie along `weightAxis` of the weights, and `axis` of the
// sums.
struct Summed {
  Expr x;
  int64_t zero;
  Expr weights;
  Value* bias;
  int64_t weightAxis, axis;
};
Expr sumsOf(const Summed& layer, Product product);
// Of [..., inputs] by weights [outputs, inputs].
Expr denseSums(Expr x, int64_t zero, Expr weights, Value* bias);

enum class Rescaling : uint8_t {
  Twice,
  Once,   // In doubles.
  Short,  // Once, with a multiplier of 15 bits, as for most sums of i16.
};
// As i32 steps of a result, from sums that are each worth their channel's scale in those.
Expr stepsOf(Expr sums, int64_t axis, ArrayRef<double> scales, Rescaling how);
// The same as the node's result.
Expr rescaled(Node& n, Expr sums, int64_t axis, ArrayRef<double> scales, Rescaling how);

}  // namespace ingot::tflite
