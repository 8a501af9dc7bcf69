// The weights of integer layers, in the order that their kernels read them.
#pragma once

#include <optional>

#include "compiler/ir/tensor.h"

namespace ingot::int8 {

struct LayerWeights {
  Tensor weights;  // i8 or i16; a convolution's, or a matmul's matrix.
  std::optional<Tensor> bias, multipliers;
  bool isMatrix;

  int64_t channels() const { return weights.shape()[isMatrix]; }
  int64_t depth() const { return weights.elements() / channels(); }
  // For each channel in turn its weights, by tap and then by input.
  std::vector<int64_t> byChannel() const;
  // Whether each channel's weights span no more than a byte.
  bool spanBytes() const;
};

// See runtime/int8/conv.h.
struct DenseLayout {
  int64_t groups, block, lastBlock, depth, run;

  int64_t bytes(const LayerWeights& layer) const;
  Tensor pack(const LayerWeights& layer) const;
};

// See runtime/int8/depthwise.h.
struct DepthwiseLayout {
  int64_t block, run;

  int64_t bytes(const LayerWeights& layer) const;
  Tensor pack(const LayerWeights& layer) const;
};

// See runtime/int8/winograd.h.
struct WinogradLayout {
  int64_t block, depth, run;

  int64_t bytes(const LayerWeights& layer) const;
  Tensor pack(const LayerWeights& layer) const;
};

}  // namespace ingot::int8
