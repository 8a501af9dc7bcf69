// What a node's integers stand for, and its fused activation.
#pragma once

#include "compiler/arithmetic/formulas.h"
#include "compiler/tflite/operators.h"

namespace ingot::tflite {

using quantized::Destination, quantized::Scaled;

const StatedTensor& statedInput(const Node& n, size_t index);
const StatedTensor& statedOutput(const Node& n, size_t index = 0);

// Between a tensor as the file has it and f32.
Expr dequantized(Expr x, const StatedTensor& stated);
Expr quantizedAs(Expr real, const StatedTensor& stated, Quantizing how);
// The same integers, by way of the real numbers that they stand for. The generated header and
// --state learn the scales of a model's inputs and outputs from this, and the passes remove it.
Expr withStatedScale(Expr x, const StatedTensor& stated);

// The rest is for functions that see u8 as i8.
bool isQuantized(Node& n, size_t index = 0);
// These need one scale for the whole tensor. The destination's range is the fused activation's.
Scaled scaledOf(Node& n, size_t index = 0);
Scaled scaledOf(const StatedTensor& stated, Value* integers = nullptr);
Destination destinationOf(Node& n);
DType resultTypeOf(const Node& n);
// What stands for zero in input 0, under rank 0.
Expr zeroOf(Node& n);
// As i32, less its zero point.
Expr centered(Node& n, size_t index = 0);
// The node's result from i32 steps above its zero point.
Expr fromSteps(Node& n, Expr steps);
// The same from sums of centered inputs that all have the scale of input 0.
Expr fromTotals(Node& n, Expr totals);
// The same for a formula of centered input 0. For bytes it is a table.
Expr mapped(Node& n, llvm::function_ref<Expr(Expr)> formula);

// Applies the fused activation to floats, to plain integers, or to those of the node's result.
Expr activated(Node& n, Expr y);
// Of floats, by its name in the schema.
Expr activation(Expr x, StringRef name);

}  // namespace ingot::tflite
