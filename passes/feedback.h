// What the integers of a quantized state stand for, where an output is fed back as an input.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

class Feedback {
 public:
  // The two have one type, in a graph on which no pass has run.
  Feedback(const Value* output, const Value* input);

  // The value of the input that stands for zero, if the model says.
  std::optional<Tensor> zero() const;
  // Whether the model writes the output with another scale or zero point than it reads the input.
  bool needsRescaling() const { return needsRescaling_; }
  // Whether the integers have several meanings, or one that cannot be worked out.
  bool isAmbiguous() const { return isAmbiguous_; }
  // A value of the output, as the input needs it.
  Value* rescale(Builder& b, Value* output) const;
  Tensor rescale(const Tensor& output) const;

  // The last two operands of a quantize or a dequantize.
  struct Scaling {
    Tensor scale, zero;
  };

 private:
  Type type_;
  std::optional<Scaling> written_, read_;
  bool needsRescaling_ = false, isAmbiguous_ = false;
};

}  // namespace ingot
