// What the inputs of a layer are like, as its weights meet them.
#pragma once

#include "tools/lib/quantizer/layers.h"

namespace ingot::quantizer {

// Sums over a sample of the layer's windows.
class Moments {
 public:
  // Columns of the weights of one group. A long window has several blocks, taken as unrelated.
  struct Block {
    int64_t group, first;
    Vector sums;
    Eigen::MatrixXd products;  // The lower half.
  };

  enum class Kind : uint8_t { Means, Covariances };

  // `calls` is how often add() will come.
  Moments(const Layer& layer, const Shape& weights, int64_t calls, Kind kind = Kind::Covariances);
  void add(const Layer& layer, const Tensor& input);

  // With few windows it leans to its diagonal, since chance then explains most of the rest.
  Eigen::MatrixXd covarianceOf(const Block& block) const;
  // For each row of weights.
  Vector meanResults(const Matrix& weights) const;

  std::vector<Block> blocks;

 private:
  Vector meanOf(const Block& block) const { return block.sums / std::max<double>(count_, 1); }

  Shape weights_;
  int64_t depth_, windowsPerCall_;
  double count_ = 0;
};

}  // namespace ingot::quantizer
