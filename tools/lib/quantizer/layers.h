// The nodes that have weights.
#pragma once

#include <Eigen/Core>

#include "tools/lib/quantizer/network.h"

namespace ingot::quantizer {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;

// A Conv, a ConvTranspose or a Gemm, or a MatMul and the Add of its bias.
struct Layer {
  const SourceNode* node;
  std::string weights, bias, output;

  const std::string& input() const { return node->inputs[0]; }
  bool isConvolution() const { return node->op != "Gemm" && node->op != "MatMul"; }
  int64_t groups() const { return attrOf<int64_t>(*node, "group").value_or(1); }
  // Where the output channels lie in the weights: 0 or 1.
  int64_t weightAxis() const { return node->op != "Conv" && attrOf<int64_t>(*node, "transB") != 1; }

  // A row for each output channel, and the reverse.
  Matrix matrixOf(const Tensor& tensor) const;
  Tensor tensorOf(const Matrix& rows, const Type& type) const;
};

Vector vectorOf(const Tensor& tensor);
Tensor floatsOf(const Vector& values);

// Gives each layer a bias of its own, and folds into it the batch norms, scales and shifts that
// follow. It also turns a division by a constant into a multiplication.
void tidyLayers(Network& network);
// Of a network that has been tidied. They point into it.
std::vector<Layer> layersOf(const Network& network);

}  // namespace ingot::quantizer
