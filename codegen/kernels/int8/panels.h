// How a product goes through the runtime's Panel.
#pragma once

#include "codegen/kernels/int8/layouts.h"
#include "codegen/text/members.h"
#include "compiler/ir/packing.h"

namespace ingot::int8 {

struct PanelProduct {
  const IntegerUnit* unit;
  DType input;
  WeightForm form;
  int64_t pixels, groups;
  int64_t window, channels;  // Of one group.
  Tile tile = {};

  const IntegerUnit::Panel& panel() const {
    return unit->panelFor(input, form == WeightForm::Nibbles ? 4 : 8);
  }
  // This product with each tile that it has the pixels for.
  std::vector<PanelProduct> tilings(Packing packing) const;

  int64_t depth() const { return roundUp(window, panel().depthStep); }
  int64_t width() const { return roundUp(channels, panel().channelStep); }
  int64_t blocks() const { return divideUp(channels, tile.channels); }
  DenseLayout layout() const;
  double cycles() const;
  int64_t scratchBytes(bool gathers) const;
  // What runtime/int8/conv.h needs beside the geometry.
  Members& addTo(Members& members, bool leftOver, bool weightZeros) const;
};

}  // namespace ingot::int8
