// What the calls of integer kernels pass.
#pragma once

#include "codegen/kernels/geometry.h"
#include "codegen/kernels/output.h"
#include "compiler/ops/quantized.h"

namespace ingot::int8 {

// The runtime's Rescale, and for a scaled_add or a scaled_mul its ScaledSum or ScaledProduct. With
// `swapped` that takes the operands the other way round.
Emitter::Object rescaleOf(Emitter& e, const Op& op);
Emitter::Object pairOf(Emitter& e, const Op& op, bool swapped);
// One multiplier of the op, in the form that its rounding takes.
std::string multiplierOf(Emitter& e, const Op& op, Multiplier by, StringRef role = "multiplier");
// The layer's IntegerOutput. See emitOutput.
std::string outputOf(Emitter& e, const Layer& layer);
// The zero point of the anchor's input.
std::string inputZeroOf(Emitter& e, const Layer& layer);

// Those of the operands whose place the output may take.
SmallVector<const Value*> ofResultType(const Layer& layer, ArrayRef<const Value*> operands);
// Accepts tensors whose pixels are evenly spaced and have their channels together.
bool hasEvenPixels(const Value* value, ArrayRef<int64_t> strides);
// An Image of one pixel to a row, for a kernel that numbers pixels only.
std::string pixelsOf(const Emitter& e, const Value* value);

// Y, X, In, kBatch and kOutChannels.
Members windowMembers(const Emitter& e, const Layer& layer, const Geometry& geometry);
// What a product adds to its rescaled sums; mostly null.
const Value* residualOf(const Layer& layer);

}  // namespace ingot::int8
