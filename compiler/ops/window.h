// Ops that slide a window over the spatial axes of [batch, channels, spatial...] or, with the
// attribute channels_last, of [batch, spatial..., channels].
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (x, weights, bias?) {strides?, dilations?, pads?, groups?, channels_last?}. The weights are
// [out, in / groups, taps...] in either layout. Only `fuse` gives it a bias. Padding reads as zero,
// or for integers as the attribute pad_value.
extern const OpDef Conv;
// {kind, window, strides?, dilations?, pads?, counted_pads?, channels_last?}; kind is max or
// average. An average divides by the taps that fall in the input or in its counted_pads. On i8
// it also has {scale, input_zero?} and a Rescale, applied to the sum of x - input_zero. A
// `multiplier` in the place of the scale is for the sum, whatever it counts.
extern const OpDef Pool;
// (x, indices, weights) {axis}, with constant [size, taps] tables: position i along the axis is
// the sum over t of weights[i, t] * x[indices[i, t]]. Every interpolation comes down to this.
extern const OpDef Resize;
}  // namespace ops

// A window's attributes, with their defaults filled in.
struct Window {
  Ints taps, strides, dilations;
  Ints pads;  // All that come before, then all that come after.
  bool channelsLast = false;

  static Window of(const Op& convOrPool);
  // Leaves out what has its default, and the taps.
  Attrs attrs() const;

  int64_t rank() const { return static_cast<int64_t>(taps.size()); }
  int64_t channelAxis() const { return channelsLast ? rank() + 1 : 1; }
  int64_t spatialAxis(int64_t index) const { return index + (channelsLast ? 1 : 2); }
  int64_t span(int64_t index) const { return (taps[index] - 1) * dilations[index] + 1; }
  // On both sides together, so that each stride of the input gives a result.
  Extent paddingToKeep(int64_t i, Extent size) const;
  Shape spatialOf(const Shape& shape) const;
  Shape resultShape(const Shape& input, Extent channels) const;
};

// The transpose from channels-first to channels-last; its inverse goes back.
Ints channelsLastPerm(int64_t rank);

// `window.taps` is taken from the weights.
Value* conv(Builder& b, Value* x, Value* weights, const Window& window, int64_t groups = 1);
Value* pool(Builder& b, Value* x, StringRef kind, const Window& window,
            ArrayRef<int64_t> countedPads = {});
// The part of each pad that an average counts among its taps.
Ints countedPadsOf(const Op& pool);

}  // namespace ingot
