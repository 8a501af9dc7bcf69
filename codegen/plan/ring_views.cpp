#include "codegen/plan/ring_views.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ring.h"

namespace ingot {
namespace {

View viewIn(Plan& plan, const Op& op, std::optional<int64_t> slotsAhead,
            ArrayRef<int64_t> starts = {}) {
  const Value* ring = op.operand(0);
  Buffer buffer = plan.buffers[plan.bufferOf(ring)];
  buffer.ringOp = &op;
  buffer.slotsAhead = slotsAhead;
  if (op.get(attr::inPlace)) buffer.ringRows = ring->dim(1);
  const Ints strides = stridesOf(ring->shape());
  const int64_t offset = starts.empty() ? 0 : offsetOf(starts, strides);
  return {plan.addBuffer(buffer), offset * bytesOf(ring->dtype()), strides};
}

}  // namespace

View viewOfRing(Plan& plan, const Op& write) { return viewIn(plan, write, std::nullopt); }

View viewOfNewRows(Plan& plan, const Op& write) { return viewIn(plan, write, 0); }

std::optional<View> viewOfRowsRead(Plan& plan, const Op& read) {
  Ints starts = read.get(attr::starts);
  const int64_t step = read.get(attr::step), first = std::exchange(starts[1], 0);
  if (read.get(attr::inPlace)) return viewIn(plan, read, std::nullopt, starts);
  starts[1] = first % step;
  if (starts[1] + read.result()->dim(1) > step) return std::nullopt;
  return viewIn(plan, read, 1 + first / step, starts);
}

}  // namespace ingot
