#include "compiler/ops/ring.h"

#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

const Type& checkedRing(const Op& op) {
  const Type &ring = op.operand(0)->type(), &positions = op.operand(1)->type();
  const int64_t first = op.get(attr::first), step = op.get(attr::step);
  require(ring.rank() >= 2 && ring.shape[0] == 1 && ring.elements() > 0 && step > 0 &&
              ring.shape[1] % step == 0,
          ring, " is no ring for ", counted(step, "row"), " at a time");
  require(positions.dtype == DType::I32 && positions.rank() == 1 && first >= 0 &&
              first < positions.shape[0],
          positions, " has no position ", first);
  return ring;
}

Types inferWriteRing(const Op& op) {
  Type slot = checkedRing(op);
  slot.shape[1] = op.get(attr::step);
  require(op.operand(2)->type() == slot, "the new rows must be ", slot);
  return {op.operand(0)->type()};
}

Types inferReadRing(const Op& op) {
  const Type& ring = checkedRing(op);
  const Ints starts = op.get(attr::starts), sizes = op.get(attr::sizes);
  bool fits = std::ssize(starts) == ring.rank() && std::ssize(sizes) == ring.rank();
  for (const auto [start, size, all] : llvm::zip(starts, sizes, ring.shape))
    fits = fits && start >= 0 && size > 0 && start <= all - size;
  require(fits, "it reaches outside the ring ", ring);
  return {{ring.dtype, sizes}};
}

// Where this call's rows start.
int64_t slotByteOf(const Op& op, ArrayRef<Tensor> operands, int64_t ahead) {
  const int64_t slots = slotsOf(op);
  const auto position = static_cast<uint32_t>(operands[1].intAt(op.get(attr::first)));
  return (position % slots + ahead) * (operands[0].type().bytes() / slots);
}

Tensors evaluateWriteRing(const Op& op, ArrayRef<Tensor> operands) {
  std::vector<char> bytes = operands[0].bytes().vec();
  llvm::copy(operands[2].bytes(), bytes.begin() + slotByteOf(op, operands, 0));
  return {Tensor(operands[0].type(), std::move(bytes))};
}

Tensors evaluateReadRing(const Op& op, ArrayRef<Tensor> operands) {
  std::vector<char> bytes = operands[0].bytes().vec();
  std::rotate(bytes.begin(), bytes.begin() + slotByteOf(op, operands, 1), bytes.end());
  const Ints strides = stridesOf(operands[0].shape());
  return {takeStrided(Tensor(operands[0].type(), std::move(bytes)), op.get(attr::sizes), strides,
                      offsetOf(op.get(attr::starts), strides))};
}

}  // namespace

const OpDef ops::WriteRing{.name = "write_ring",
                           .minOperands = 3,
                           .maxOperands = 3,
                           .attrs = {{"first", AttrKind::Int}, {"step", AttrKind::Int}},
                           .infer = inferWriteRing,
                           .evaluate = evaluateWriteRing,
                           .folds = false};

const OpDef ops::ReadRing{.name = "read_ring",
                          .minOperands = 2,
                          .maxOperands = 2,
                          .attrs = {{"first", AttrKind::Int},
                                    {"step", AttrKind::Int},
                                    {"starts", AttrKind::Ints},
                                    {"sizes", AttrKind::Ints},
                                    {"in_place", AttrKind::Int, true}},
                          .infer = inferReadRing,
                          .evaluate = evaluateReadRing,
                          .folds = false};

}  // namespace ingot
