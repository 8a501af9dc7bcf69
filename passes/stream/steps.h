// How one op computes a call's positions of its results.
#pragma once

#include <functional>

#include "passes/rewrite/positions.h"
#include "passes/stream/memory.h"

namespace ingot {

// The axis along which a value follows the stream. It is negative for one that depends on the
// stream without having it, and missing for one that does not depend on it.
using AxisOf = llvm::function_ref<std::optional<int64_t>(const Value*)>;

// The results [j * group, (j + 1) * group) need `span` positions of each read, from
// j * stride + offset on.
struct StreamStep {
  struct Read {
    Value* value;
    int64_t axis, offset = 0, span = 1;
    std::optional<double> fill = {};  // Before the stream's start.
  };
  struct Call {
    Builder& b;
    StreamMemory& memory;
    Values windows;  // Of the reads.
    // Call t gives `count` positions, from t * count - lag on.
    int64_t count, lag;
  };
  enum class Kind : uint8_t {
    Computes,
    Moves,     // Each result is an element of the operand, or padding.
    Recurs,    // A result depends on all earlier positions.
    Continues  // The same, from a state that the model has anyway.
  };

  Ints axes;  // Of each result; -1 for what the last position leaves.
  SmallVector<Read, 2> reads;
  int64_t group = 1, stride = 1;
  Kind kind = Kind::Computes;
  std::function<Values(Call&)> build = {};
};

// Each throws an Error that says why the op cannot be streamed.
StreamStep mappedStep(const Op& op, AxisOf axisOf);
StreamStep recurrentStep(const Op& loop, AxisOf axisOf, ArrayRef<StatePair> states);
// Nothing unless the op multiplies by values along their streamed axis, as an attention does last.
std::optional<StreamStep> attentionStep(const Op& op, AxisOf axisOf);

// For a value that does not depend on the stream.
void requireUniform(const Value* value, int64_t axis);
Value* uniformPart(Builder& b, Value* value, int64_t axis, int64_t count);

}  // namespace ingot
