// A history that is never shifted: a state [1, rows, ...] in which each call's `step` new rows take
// the place of the oldest. They go to slot positions[first] of the rows / step that there are.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (ring, positions, rows) {first, step}
extern const OpDef WriteRing;
// (ring, positions) {first, step, starts, sizes, in_place?}: a slice of the ring as if it were in
// order, with this call's rows last. With `in_place`, its one user reads the ring itself.
extern const OpDef ReadRing;
}  // namespace ops

inline bool isRingOp(const Op& op) { return op.is(ops::WriteRing) || op.is(ops::ReadRing); }
inline int64_t slotsOf(const Op& ringOp) {
  return ringOp.operand(0)->dim(1) / ringOp.get(attr::step);
}

}  // namespace ingot
