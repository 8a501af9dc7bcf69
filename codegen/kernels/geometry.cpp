#include "codegen/kernels/geometry.h"

#include "codegen/layer/rings.h"
#include "compiler/ops/window.h"

namespace ingot {

std::string AxisGeometry::type() const {
  const int64_t inputs = allInputs(), outputs = slots * out;
  return isIdentity() ? instance("Axis", inputs, outputs)
                      : instance("Axis", inputs, outputs, taps, stride, dilation, pad);
}

std::optional<RowAccess> Geometry::rowAccess() const {
  if (!keepsRows || batch != 1) return std::nullopt;
  return RowAccess{y.span(), y.stride, y.pad};
}

Members Geometry::members(StringRef inputImage) const {
  return Members()
      .alias("Y", y.type())
      .alias("X", x.type())
      .alias("In", inputImage)
      .constant("kBatch", batch);
}

SmallVector<Geometry, 2> geometriesOf(const Layer& convOrPool) {
  const Op& op = *convOrPool.anchor;
  const Window window = Window::of(op);
  if (!window.channelsLast || window.rank() > 2) return {};
  const auto axis = [&](int64_t i) {
    if (i >= window.rank()) return AxisGeometry{};
    AxisGeometry a{op.operand(0)->dim(i + 1), op.result()->dim(i + 1), window.taps[i],
                   window.strides[i],         window.dilations[i],     window.pads[i]};
    if (a.out == 1) a.stride = 1;
    if (a.taps == 1) a.dilation = 1;
    return a;
  };
  Geometry plain{op.result()->dim(0), axis(0), axis(1)};
  if (const Op* read = ringReadBy(convOrPool)) {
    plain.y.stride = read->get(attr::step) / plain.y.out;
    plain.y.slots = slotsOf(*read);
    return {plain};
  }
  if (!plain.x.isIdentity() || plain.x.in != 1 || plain.y.isIdentity()) return {plain};
  return {Geometry{plain.batch, plain.x, plain.y, /*keepsRows=*/false}, plain};
}

// Under dilation several patches interleave in a cell, so the next axis cannot have cells too.
Ints patchCells(const Op& conv, const Geometry& geometry, int64_t height, int64_t width) {
  Ints cells{1, height * geometry.y.dilation, width * geometry.x.dilation};
  if (!geometry.keepsRows) std::swap(cells[1], cells[2]);
  const bool interleaves = (geometry.keepsRows ? geometry.y : geometry.x).dilation > 1;
  cells.resize(interleaves ? 2 : conv.result()->rank() - 1);
  return cells;
}

std::pair<AxisGeometry, AxisGeometry> countedAxesOf(const Op& pool, const Geometry& geometry) {
  const int64_t rank = pool.result()->rank() - 2;
  const Ints counted = countedPadsOf(pool);
  const auto countedAxis = [&](AxisGeometry axis, int64_t index) {
    if (index < rank) {
      const int64_t before = std::min(counted[index], axis.pad);
      axis.in += before + counted[index + rank];
      axis.pad -= before;
    }
    return axis;
  };
  return {countedAxis(geometry.y, geometry.keepsRows ? 0 : 1),
          countedAxis(geometry.x, geometry.keepsRows ? 1 : 0)};
}

}  // namespace ingot
