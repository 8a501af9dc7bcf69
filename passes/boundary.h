// Changes what a model takes and gives to what a sensor has. The passes then make the most of the
// ops that this adds.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// One number each, or one for each channel.
struct Normalization {
  std::vector<double> mean, deviation;

  size_t channels() const { return std::max(mean.size(), deviation.size()); }
};

struct Boundary {
  std::vector<std::string> channelsLast;                      // Inputs, by name.
  std::vector<std::pair<std::string, Normalization>> images;  // Inputs that arrive as u8.
  std::vector<std::pair<std::string, std::string>> formats;   // And those that have a pixel format.
  std::string byRows;
  bool integers = false;  // Leaves the outer quantize and dequantize to the caller.
  std::vector<std::pair<std::string, std::string>> states;  // Outputs, and the inputs they feed.
  bool opaqueState = false;               // Stores a state as integers where that loses nothing.
  bool halfCache = false;                 // Stores a state that is appended to as f16.
  std::vector<std::string> lastPosition;  // Outputs that give only that.

  bool changesNothing() const {
    return channelsLast.empty() && images.empty() && formats.empty() && byRows.empty() &&
           !integers && !opaqueState && !halfCache && lastPosition.empty();
  }
};

std::unique_ptr<Graph> withBoundary(const Graph& model, const Boundary& boundary, Remarks& remarks);

struct Quantization {
  DType dtype;
  float scale;
  int64_t zero;
  bool tiesAway = false;
  bool operator==(const Quantization&) const = default;
};

Tensor quantizeReals(const Tensor& reals, const Quantization& q);

// What the integers at a graph's edge stand for, where that is one scale and zero point.
std::optional<Quantization> quantizationOfInput(const Value* input);
std::optional<Quantization> quantizationOfOutput(const Value* output);

}  // namespace ingot
