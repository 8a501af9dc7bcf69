// How weights in blocks are stored: see runtime/blocks/panel.h. It depends on no tile, so every
// layer that reads the same weights shares one array.
#pragma once

#include "codegen/kernels/emitter.h"
#include "compiler/ops/blocks.h"

namespace ingot {

class BlockPanels {
 public:
  BlockPanels(const Layer& layer, const KernelRequest& request);

  const BlockWeights& weights() const { return weights_; }
  WeightLayout layout() const;
  int64_t width() const { return tileWidth_; }  // The channels of a panel.
  int64_t run() const;
  int64_t bytes() const;

  // The name of the struct that describes them, their address, and that of their levels.
  std::string declare(Emitter& e) const;
  std::string store(Emitter& e) const;
  std::string levels(Emitter& e) const;
  // See runtime/blocks/paired_matmul.h.
  std::string pairs(Emitter& e) const;

 private:
  bool hasZeros() const { return weights_.zeros->rank() > 0; }
  // What all codes lose. The zero points of the blocks are stored less it, which makes them bytes.
  int64_t commonZero() const;
  Tensor ownZeros() const;
  int64_t bytesFor(DType element) const { return roundUp(width_ * bytesOf(element), 4); }
  int64_t headerBytes() const { return bytesFor(scale_) + (hasZeros() ? bytesFor(zero_) : 0); }
  Tensor pack() const;

  BlockWeights weights_;
  int64_t width_, tileWidth_;
  DType scale_, zero_ = DType::I8;
};

}  // namespace ingot
