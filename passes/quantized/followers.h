// The ops between a layer or a norm and its quantize: scales and biases, and movements.
#pragma once

#include "passes/quantized/lowering.h"

namespace ingot::quantized {

// One of them, and which of its operands comes from the layer.
struct Follower {
  const Op* op;
  size_t side;
};

// Folds the steps' arithmetic into the scale and the bias of each channel along an axis.
bool foldSteps(ArrayRef<Follower> steps, int64_t axis, std::vector<double>& scales,
               std::vector<double>& bias);

// What `make` gives under the names of the steps that were folded, after the steps' movements.
Value* followedBy(Builder& b, ArrayRef<Follower> steps, llvm::function_ref<Value*()> make);

// Each computes the op with those steps, or gives null.
Value* lowerProduct(Builder& b, const Op& product, ArrayRef<Follower> steps, const Destination& to,
                    Context& context);
Value* lowerNorm(Builder& b, const Op& norm, ArrayRef<Follower> steps, const Destination& to,
                 Context& context);

}  // namespace ingot::quantized
