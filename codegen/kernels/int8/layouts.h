// The weights of integer layers, in the order that their kernels read them.
#pragma once

#include <optional>

#include "codegen/layer/integer_weights.h"
#include "codegen/weights/choices.h"

namespace ingot::int8 {

constexpr int64_t kPanel = 16;  // The channels that lie together in the layouts of quads.

// Each has a tile of its own in runtime/isa.
enum class WeightForm : uint8_t { Bytes, Folded, Nibbles };

// See runtime/int8/conv.h.
struct DenseLayout {
  int64_t groups, block, lastBlock, depth, run;
  WeightForm form = WeightForm::Bytes;

  int bits() const { return form == WeightForm::Nibbles ? 4 : 8; }
  bool hasZeros(const IntegerWeights& layer) const {
    return bits() == 4 || layer.weights.dtype() == DType::I16;
  }
  WeightLayout name() const {
    return {std::array{"blocks", "folded-blocks", "nibbles"}[static_cast<int>(form)],
            DType::I8,
            block,
            {run}};
  }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

// See runtime/int8/quad_conv.h. Narrow groups are taken `merged` at a time, as one group whose
// weights are zero off the diagonal. A segment is so many taps.
struct QuadLayout {
  int64_t groups, merged, taps, segmentTaps;

  // The bytes of a window, with each segment filled up to whole quads.
  int64_t depth(const IntegerWeights& layer) const;
  WeightLayout name() const { return {"quads", DType::I8, 0, {merged, segmentTaps}}; }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

// See runtime/int8/quad_depthwise.h. Each of a tile's `rows` starts `stride` input rows lower.
struct QuadDepthwiseLayout {
  int64_t height, width, rows, stride, inputOffset, parts;

  int64_t planes() const { return divideUp((rows - 1) * stride + height, 4); }
  WeightLayout name() const {
    return {"tap-quads", parts == 1 ? DType::I8 : DType::I16, 0, {height, rows}};
  }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

// See runtime/int8/depthwise.h.
struct DepthwiseLayout {
  int64_t block, run;
  DType element = DType::I16;

  WeightLayout name() const { return {"tap-blocks", element, block, {run}}; }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

// See runtime/int8/shared_conv.h.
struct SharedLayout {
  bool isDepthwise;

  WeightLayout name() const { return {isDepthwise ? "tap-rows" : "rows", DType::I8}; }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

// See runtime/int8/winograd.h.
struct WinogradLayout {
  int64_t block, depth, run;

  WeightLayout name() const { return {"winograd-blocks", DType::I16, block, {run}}; }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

// See runtime/int8/winograd_4x4.h.
struct TapPlanesLayout {
  int64_t block, depth, run;

  WeightLayout name() const { return {"tap-planes", DType::I8, block, {run, depth}}; }
  int64_t bytes(const IntegerWeights& layer) const;
  Tensor pack(const IntegerWeights& layer) const;
};

}  // namespace ingot::int8
