// One kernel for all of a model's dense and depthwise int8 layers, which takes their shapes as
// data. The weights are int8 [channels][window], or for a depthwise layer [taps][channels]; then,
// from a multiple of 4 on, int32 bias[channels] and multiplier[words][channels].
#pragma once

#include "../isa/row_dot.h"
#include "output.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct SharedLayer {
  struct Axis {
    int16_t in, out, taps, stride, dilation, pad;
  } y, x;
  // As an Image: the elements from pixel to pixel, the pixels of a ring, and where it starts.
  struct Pixels {
    int16_t stride, ring, first;

    INGOT_INLINE int offset(int pixel) const {
      return (ring != 0 ? (pixel + first) % ring : pixel) * stride;
    }
  } in, out, residual;
  int16_t inputs, channels, isDepthwise, inputZero;
};

INGOT_KERNEL inline void gatherSharedWindow(const SharedLayer& layer, const int8_t* in, int pixel,
                                            int8_t* window) {
  const auto &y = layer.y, &x = layer.x;
  const auto bytes = static_cast<size_t>(layer.inputs);
  const int row = pixel / x.out, image = row / y.out;
  const int top = row % y.out * y.stride - y.pad, left = pixel % x.out * x.stride - x.pad;
  for (int tapY = 0, atY = top; tapY < y.taps; ++tapY, atY += y.dilation) {
    for (int tapX = 0, atX = left; tapX < x.taps; ++tapX, atX += x.dilation, window += bytes) {
      if (atY >= 0 && atY < y.in && atX >= 0 && atX < x.in) {
        memcpy(window, in + layer.in.offset((image * y.in + atY) * x.in + atX), bytes);
      } else {
        memset(window, layer.inputZero, bytes);
      }
    }
  }
  memset(window, 0, 16);
}

// The last channels may be computed twice.
INGOT_KERNEL inline void sumSharedWindow(const SharedLayer& layer, const int8_t* window,
                                         const int8_t* weights, const int32_t* biases,
                                         int32_t* sums) {
  const int taps = layer.y.taps * layer.x.taps, channels = layer.channels;
  constexpr int kAtOnce = greater(IntVec::kLanes, 4);
  for (int next = 0; layer.isDepthwise && next < channels; next += kAtOnce) {
    const int c = lesser(next, channels - kAtOnce);
    IntVec some[kAtOnce / IntVec::kLanes];
    const auto each = [&](auto body) INGOT_LAMBDA {
      INGOT_UNROLL
      for (int i = 0; i < kAtOnce; i += IntVec::kLanes) body(some[i / IntVec::kLanes], i);
    };
    each([&](IntVec& sum, int i) INGOT_LAMBDA { sum = IntVec::load(biases + c + i); });
    const int8_t *x = window + c, *w = weights + c;
    for (int tap = taps; tap > 0; --tap, x += channels, w += channels)
      each([&](IntVec& sum, int i)
               INGOT_LAMBDA { sum = sum + IntVec::load(x + i) * IntVec::load(w + i); });
    each([&](IntVec& sum, int i) INGOT_LAMBDA { sum.store(sums + c + i); });
  }
  for (int next = 0; !layer.isDepthwise && next < channels; next += 2) {
    const int c = lesser(next, channels - 2), depth = taps * layer.inputs;
    uint32_t first = read(at<uint32_t>(biases + c)), second = read(at<uint32_t>(biases + c + 1));
    addRowPair(window, weights + ptrdiff_t{c} * depth, depth, first, second);
    write(at<uint32_t>(sums + c), first);
    write(at<uint32_t>(sums + c + 1), second);
  }
}

// `output` is an IntegerOutput whose pixels are single elements. There are at least four channels.
template <class Output>
INGOT_KERNEL void sharedConvInt8(const int16_t* shape, const int8_t* in, const int8_t* weights,
                                 Output output, int32_t* sums, Range pixels) {
  SharedLayer layer;
  memcpy(&layer, shape, sizeof layer);
  const int channels = layer.channels, depth = layer.y.taps * layer.x.taps * layer.inputs;
  const int32_t* biases =
      at<int32_t>(weights + (((layer.isDepthwise ? 1 : channels) * depth + 3) & ~3));
  int8_t* window = at<int8_t>(sums + channels);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel) {
    gatherSharedWindow(layer, in, pixel, window);
    sumSharedWindow(layer, window, weights, biases, sums);
    const typename Output::Place place{output.place(layer.out.offset(pixel)).to,
                                       output.place(layer.residual.offset(pixel)).other};
    for (int next = 0; next < channels; next += IntVec::kLanes) {
      const int c = IntVec::kLanes == 1 ? next : lesser(next, channels - IntVec::kLanes);
      output(Int<IntVec::kLanes>{}, place + c, IntVec::load(sums + c),
             Output::factorAt(biases + channels + c, channels));
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
