// What quantizing did to a model. The model's file keeps it, for `inspect`.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ingot::quantizer {

constexpr const char* kSummaryKey = "ingot.quantization";

struct Summary {
  // Errors are signal-to-noise ratios against the float model, and include those of earlier layers.
  struct Layer {
    std::string node, op;
    int weightBits, activationBits;  // 0 without weights.
    double decibels;
  };
  struct Output {
    std::string name;
    double decibels;
  };

  std::vector<Layer> layers;
  std::vector<Output> outputs;
  int64_t samples = 0;
  std::optional<std::pair<double, double>> accuracy;  // Before and after.
  std::optional<int64_t> flashBytes;

  // docs/guides/quantizing.md gives the fields.
  std::string json() const;
};

}  // namespace ingot::quantizer
