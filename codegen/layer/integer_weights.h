// The constants of an integer convolution or matmul.
#pragma once

#include "codegen/layer/layer.h"

namespace ingot {

struct IntegerWeights {
  Tensor weights;  // i8 or i16; a convolution's, or a matmul's matrix.
  std::optional<Tensor> bias, multipliers;
  bool isMatrix;

  static IntegerWeights of(const Layer& layer);
  Tensors all() const;

  int64_t channels() const { return weights.shape()[isMatrix]; }
  int64_t depth() const { return weights.elements() / channels(); }
  // The int32 that each channel has for its multiplier.
  int64_t multiplierWords() const { return multipliers ? multipliers->elements() / channels() : 0; }
  int64_t multiplierWord(int64_t channel, int64_t word) const {
    return multipliers->intAt(channel * multiplierWords() + word);
  }
  // For each channel in turn its weights, by tap and then by input.
  std::vector<int64_t> byChannel() const;
  // The biases for inputs that are too large by `offset`. `rows` are as byChannel gives them.
  std::vector<int64_t> biasesFor(ArrayRef<int64_t> rows, int64_t offset) const;
  // Whether each channel's weights span no more than a byte.
  bool spanBytes() const;
  // Whether they span no more than four bits, together with 0.
  bool spanNibbles() const;
  // Whether they are above -128, and every sum of int8 inputs fits 24 bits with its bias.
  bool canFold() const;
  // The greatest sum of the magnitudes of a channel's weights.
  int64_t greatestNorm() const;
};

// Takes from each channel's weights what brings them into int8, and gives those amounts.
std::vector<int64_t> takeOffsets(llvm::MutableArrayRef<int64_t> rows, int64_t depth);
// The same into codes from 0 to 15, one of which stands for 0.
std::vector<int64_t> takeNibbleOffsets(llvm::MutableArrayRef<int64_t> rows, int64_t depth);

// The scaled_add of a constant that ends the layer, if there is one.
const Op* biasAddIn(const Layer& layer);

}  // namespace ingot
