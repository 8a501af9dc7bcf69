#include "codegen/kernels/int8/panels.h"

namespace ingot::int8 {

std::vector<PanelProduct> PanelProduct::tilings(Packing packing) const {
  std::vector<Tile> tiles = panel().tiles;
  for (const auto& [newer, leastDepth] : panel().newerTiles) {
    if (kSincePacking2.contains(packing) && depth() >= leastDepth && width() >= newer.channels)
      tiles.push_back(newer);
  }
  std::vector<PanelProduct> all;
  for (const Tile& most : tiles) {
    if (most.pixels <= pixels)
      all.emplace_back(*this).tile = {most.pixels, std::min(most.channels, width())};
  }
  return all;
}

DenseLayout PanelProduct::layout() const {
  return {groups,  tile.channels, width() - (blocks() - 1) * tile.channels,
          depth(), panel().run,   form};
}

double PanelProduct::cycles() const {
  const auto stripCycles = [&](int64_t count) {
    const auto p = static_cast<double>(count), c = static_cast<double>(width());
    return static_cast<double>(depth()) *
           (p * c * unit->product + p * static_cast<double>(blocks()) * unit->input +
            c * unit->weight + p * unit->input);
  };
  const int64_t strips = pixels / tile.pixels, singles = pixels % tile.pixels;
  return (static_cast<double>(strips) * stripCycles(tile.pixels) +
          static_cast<double>(singles) * stripCycles(1)) *
         static_cast<double>(groups);
}

int64_t PanelProduct::scratchBytes(bool gathers) const {
  const int64_t windows = !gathers && depth() == window ? 0 : panel().oneSpace ? 1 : tile.pixels;
  return (windows * bytesOf(input) + (panel().widens ? 2 * tile.pixels : 0)) * depth() +
         (gathers ? unit->vectorBytes : 0);
}

Members& PanelProduct::addTo(Members& members, bool leftOver, bool weightZeros) const {
  return members.constant("kBlock", tile.channels)
      .constant("kRun", panel().run)
      .constant("kGroups", groups)
      .constant("kTilePixels", tile.pixels)
      .flag("kLeftOver", leftOver)
      .constant("kLastBlock", layout().lastBlock)
      .constant("kDepth", depth())
      .constant("kWeightBits", layout().bits())
      .flag("kWeightZeros", weightZeros);
}

}  // namespace ingot::int8
