// How far a quantized network is from the float one.
#pragma once

#include "tools/lib/quantizer/placement.h"

namespace ingot::quantizer {

// Sums of squares.
struct Deviation {
  double signal = 0, noise = 0;

  void add(const Tensor& exact, const Tensor& got);
  double share() const { return noise / (signal + 1e-300); }
  // The signal-to-noise ratio, from -200 to 200.
  double decibels() const;
};

struct Errors {
  llvm::StringMap<Deviation> tensors;
  // With labels, before and after: the share of samples whose first output is the label, or is
  // greatest there.
  std::optional<std::pair<double, double>> accuracy;
};

// Throws unless the first of these outputs can pick each label.
void checkLabels(const Graph& graph, const Names& outputs, ArrayRef<int64_t> labels);
// Of the outputs and of `tensors`, as ingot computes them.
Errors compare(const Network& exact, const Network& quantized, const llvm::StringMap<Use>& tensors,
               const Setting& setting, const Data& data);

}  // namespace ingot::quantizer
