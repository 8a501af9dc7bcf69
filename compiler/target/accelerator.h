// Which layers an accelerator takes.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/type.h"

namespace ingot {

class Op;

enum class LayerKind : uint8_t { Conv, Depthwise, FullyConnected, Add };
// As target files and function names spell them, in the order above.
inline constexpr StringRef kLayerKindNames[] = {"conv", "depthwise", "fully_connected", "add"};
inline StringRef nameOf(LayerKind kind) { return kLayerKindNames[static_cast<size_t>(kind)]; }

// A convolution or a matrix product by constants, as a two-dimensional convolution.
struct LayerShape {
  LayerKind kind = LayerKind::Conv;
  DType dtype = DType::F32;
  int64_t batch = 1, inChannels = 0, outChannels = 0, groups = 1, macs = 0;
  Ints input = {1, 1}, output = {1, 1}, kernel = {1, 1}, strides = {1, 1}, dilations = {1, 1};
  Ints pads = {0, 0, 0, 0};  // Top, left, bottom, right.
};

// A measure of a layer that a target file can bound, such as max_stride.
struct Constraint {
  enum class Bound : uint8_t { AtMost, AtLeast, MultipleOf };
  const char* key;
  const char* measure;
  Bound bound;
  Ints (*valuesOf)(const LayerShape& layer);
};
ArrayRef<Constraint> allConstraints();

struct AcceptedLayers {
  LayerKind kind = LayerKind::Conv;
  std::vector<DType> types = {DType::F32};
  std::vector<std::pair<const Constraint*, int64_t>> constraints = {};
};

struct Accelerator {
  std::string name;  // Starts the names of its functions; empty if there is no accelerator.
  std::vector<AcceptedLayers> accepted;
  bool takesGraphs = false;  // Of neighbouring layers, in the place of single ones.
};

// Either the layer that the accelerator takes, or why it does not.
struct Verdict {
  std::optional<LayerShape> layer;
  std::string refusal = "";
};
Verdict offerTo(const Accelerator& accelerator, const Op& op);
Verdict offerTo(const Accelerator& accelerator, const LayerShape& layer);

// Whether an accelerator applies `op` to the anchor's result: a constant clamp, or a requantize.
bool isOutputStage(const Op& anchor, const Op& op);

}  // namespace ingot
