// Layers on i16 whose sums may not fit 32 bits.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot::quantized {

// The channels of the result lie along `weightAxis` of the weights, which is 0 or 1, and along
// `axis` of the sums. Those of the input lie along the other of the two, and along `axis` of x.
struct ProductAxes {
  int64_t weightAxis, axis;
};

// The i64 sums over (x - zero) * weight, from as many layers over some of the input's channels as
// it takes for none to overflow. Null for a layer in groups.
Value* sumsInParts(Builder& b, Value* x, int64_t zero, const Value* weights, ProductAxes axes,
                   llvm::function_ref<Value*(Value* x, Value* weights)> product);

// The most that such a sum can be.
int64_t reachOf(DType input, int64_t zero, const Tensor& weights, int64_t weightAxis);
// Each channel's sum of weights.
std::vector<int64_t> totalsOf(const Tensor& weights, int64_t weightAxis);

}  // namespace ingot::quantized
