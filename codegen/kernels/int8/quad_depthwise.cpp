// Depthwise integer layers on the dot product of four bytes: see runtime/int8/quad_depthwise.h.
#include "codegen/kernels/int8/integer_conv.h"

namespace ingot::int8 {
namespace {

constexpr int64_t kSliceStep = 64;
// The last vectors of a row, and of its padding, may be written past its end.
constexpr int64_t kPlaneSlack = 4 * kSliceStep;

// A second output row comes free where it needs no further plane.
QuadDepthwiseLayout layoutOf(const Geometry& geometry, int64_t inputOffset, int64_t parts) {
  const AxisGeometry& y = geometry.y;
  const QuadDepthwiseLayout one{y.taps, geometry.x.taps, 1, y.stride, inputOffset, parts};
  const QuadDepthwiseLayout two{y.taps, geometry.x.taps, 2, y.stride, inputOffset, parts};
  return y.dilation == 1 && y.out > 1 && two.planes() == one.planes() ? two : one;
}

// The widest of the tiles that cover a row with the least work.
int64_t tilePixelsOf(int64_t width, int64_t rows, const Target& target) {
  const int64_t most = target.vectorRegisters / 2 / rows;
  const auto cycles = [&](int64_t pixels) {
    return divideUp(width, pixels) * (std::max<int64_t>(pixels * rows, 8) + 2);
  };
  int64_t best = 1;
  for (int64_t pixels = 2; pixels <= std::min(most, width); ++pixels) {
    if (cycles(pixels) < cycles(best)) best = pixels;
  }
  return best;
}

}  // namespace

Kernel quadDepthwiseKernel(const IntegerConv& conv, const Target& target) {
  const Geometry& geometry = conv.geometry;
  const AxisGeometry& x = geometry.x;
  const QuadDepthwiseLayout layout = layoutOf(geometry, conv.unit->quads.inputOffset,
                                              conv.weights.weights.dtype() == DType::I8 ? 1 : 2);
  const int64_t channels = conv.weights.channels();
  const int64_t pixels = tilePixelsOf(x.out, layout.rows, target);
  const int64_t columns = (roundUp(x.out, pixels) - 1) * x.stride + x.span();
  const int64_t fitting = target.level1Cache * 5 / 8 / (4 * layout.planes() * columns);
  const int64_t slice = std::min(std::max(fitting / kSliceStep, int64_t{1}) * kSliceStep, channels);
  const int64_t planeBytes = roundUp(4 * columns * slice, kSliceStep) + kPlaneSlack;

  const int64_t vectors = divideUp(channels, target.lanes);
  const int64_t steps = geometry.batch * divideUp(geometry.y.out, layout.rows);
  const auto sums = static_cast<double>(steps * vectors * layout.rows * roundUp(x.out, pixels));
  const auto stagedVectors = static_cast<double>(steps * vectors * layout.planes() * columns);
  const auto products = static_cast<double>(layout.parts * layout.planes() * x.taps);
  const double waiting = std::max(8 / static_cast<double>(pixels * layout.rows), 1.0);

  Kernel kernel =
      conv.kernel(str("int8 quad depthwise ", layout.rows, "x", pixels), 0, layout.name());
  kernel.cost = sums * (products / 2 * waiting + 2) + 1.3 * stagedVectors +
                static_cast<double>(steps * (8 * vectors + 20));
  kernel.split.pixelGrain = x.out;
  kernel.split.tilePixels = layout.rows * x.out;
  kernel.split.blocks = divideUp(channels, slice);
  kernel.scratchBytes = layout.planes() * planeBytes;
  kernel.emit = [=](Emitter& e) {
    Members members = conv.members(e, slice);
    members.constant("kTileRows", layout.rows)
        .constant("kTilePixels", pixels)
        .constant("kStagedStride", slice)
        .constant("kPlaneBytes", planeBytes)
        .constant("kParts", layout.parts);
    e.include("int8/quad_depthwise.h");
    conv.call(e, "quadDepthwise", e.declare("Depthwise", members), layout);
  };
  return kernel;
}

}  // namespace ingot::int8
