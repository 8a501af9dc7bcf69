#include "compiler/ops/macs.h"

#include "compiler/ops/control.h"

namespace ingot {
namespace {

// Loops within loops could overflow the count.
Extent plusRounds(Extent macs, int64_t rounds, Extent each) {
  require(macs.most() + 1.0 * rounds * each.most() <= 0x1p56,
          "one run is over the limit of 2^56 multiply-accumulates");
  return macs + rounds * each;
}

}  // namespace

Extent macsOf(const Op& op) {
  Extent macs = op.def().macs ? op.def().macs(op) : Extent(0);
  const int64_t rounds = op.is(ops::Loop) ? std::max<int64_t>(op.get(attr::capacity), 1) : 1;
  for (const auto& region : op.regions()) macs = plusRounds(macs, rounds, macsOf(*region));
  return macs;
}

Extent macsOf(const Graph& graph) {
  Extent macs = 0;
  for (const Op& op : graph.ops()) macs = plusRounds(macs, 1, macsOf(op));
  return macs;
}

}  // namespace ingot
