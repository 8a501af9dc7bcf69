// A float network in which an input switches each rounding on and off, so that one build of it
// tells what any choice of widths does to the outputs.
#pragma once

#include "tools/lib/quantizer/calibration.h"
#include "tools/lib/quantizer/errors.h"

namespace ingot::quantizer {

class Switchboard {
 public:
  // All weights are rounded to `widths`. Each of `weights` has a switch to 4 bits, and after those
  // each of `groups` has one to 8. Other activations stay float.
  Switchboard(const Calibration& calibration, const Widths& widths, const Names& weights,
              ArrayRef<size_t> groups);

  // Of each output, from the float network's, with these switches on.
  std::vector<Deviation> deviations(ArrayRef<size_t> on);
  // What each switch alone adds to the outputs' shares of noise.
  std::vector<double> costs();

 private:
  std::string switched(std::vector<SourceNode>& nodes, size_t number, const std::string& on,
                       const std::string& off, const std::string& result = "");
  void switchWeights(const Calibration& calibration, const Widths& widths, const Names& weights);
  void switchTensors(SourceGraph& graph, const llvm::StringMap<std::pair<size_t, Scale>>& tensors);
  std::vector<Readings> outputsWith(ArrayRef<size_t> on);
  std::vector<Deviation> between(ArrayRef<Readings> exact, ArrayRef<Readings> got) const;

  Network network_;
  const Setting& setting_;
  Data data_;
  size_t count_;
  std::string switches_;
  Names outputs_;
  std::vector<Readings> exact_;
  std::optional<Runner> runner_;
};

}  // namespace ingot::quantizer
