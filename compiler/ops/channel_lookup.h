#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (x, tables) {axis}: any function of a u8 element and its channel. The constant tables are f32, i8
// or u8 [count, 256], with one for each position along the axis, or one for all.
extern const OpDef ChannelLookup;
}  // namespace ops

constexpr int64_t kByteValues = 256;

bool canBeLookedUp(DType result);
// Whether an element's table depends on no axis but the last.
bool hasTablesByPixel(const Op& lookup);
Value* channelLookup(Builder& b, Value* bytes, const Tensor& tables, int64_t axis);

}  // namespace ingot
