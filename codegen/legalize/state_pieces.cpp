#include "codegen/legalize/state_pieces.h"

#include "codegen/layer/strides.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

Ints coordinatesOf(int64_t offset, ArrayRef<int64_t> shape) {
  Ints index;
  for (const auto [size, stride] : llvm::zip(shape, stridesOf(shape)))
    index.push_back(offset / stride % size);
  return index;
}

Pieces afterConcat(const Op& op, ArrayRef<Pieces> operands) {
  const int64_t axis = op.get(attr::axis);
  Pieces pieces;
  int64_t start = 0;
  for (const auto [operand, own] : llvm::zip(op.operands(), operands)) {
    for (const Piece& piece : own) pieces.emplace_back(piece).starts[axis] += start;
    start += operand->dim(axis);
  }
  return pieces;
}

Pieces afterSlice(const Op& op, Pieces pieces) {
  if (llvm::any_of(stepsOf(op), [](int64_t step) { return step != 1; })) return {};
  const Ints &starts = op.get(attr::starts), &sizes = op.get(attr::sizes);
  Pieces kept;
  for (Piece& piece : pieces) {
    Ints skipped, left;
    for (size_t axis = 0; axis < starts.size(); ++axis) {
      const int64_t begin = piece.starts[axis] - starts[axis];
      piece.starts[axis] = std::max<int64_t>(begin, 0);
      skipped.push_back(piece.starts[axis] - begin);
      left.push_back(std::min<int64_t>(begin + piece.sizes()[axis], sizes[axis]) -
                     piece.starts[axis]);
    }
    if (llvm::any_of(left, [](int64_t size) { return size <= 0; })) continue;
    // An update may have written to what is cut off.
    if (piece.place && !piece.place->updates.empty() && Shape(left) != piece.sizes())
      piece.place.reset();
    if (piece.place) piece.place->offset += offsetOf(skipped, piece.place->strides);
    Builder b = builderAfter(piece.part);
    piece.part = slice(b, piece.part, skipped, left);
    kept.push_back(std::move(piece));
  }
  return kept;
}

Pieces afterTranspose(const Op& op, Pieces pieces) {
  const Ints& perm = op.get(attr::perm);
  for (Piece& piece : pieces) {
    Builder b = builderAfter(piece.part);
    piece.starts = permute(piece.starts, perm);
    piece.part = transpose(b, piece.part, perm);
    if (piece.place) piece.place->strides = permute(piece.place->strides, perm);
  }
  return pieces;
}

// Each piece must still be a box.
Pieces afterReshape(const Op& op, Pieces pieces) {
  const Shape& shape = op.result()->shape();
  const Ints before = stridesOf(op.operand(0)->shape()), after = stridesOf(shape);
  for (Piece& piece : pieces) {
    const int64_t first = offsetOf(piece.starts, before);
    int64_t last = first;
    for (const auto [size, stride] : llvm::zip(piece.sizes(), before)) last += (size - 1) * stride;
    piece.starts = coordinatesOf(first, shape);
    Ints sizes = coordinatesOf(last, shape);
    for (auto [size, start] : llvm::zip(sizes, piece.starts))
      size = std::max<int64_t>(size - start + 1, 0);
    if (product(sizes) != piece.part->elements()) return {};
    const std::optional<Ints> strides = reshapeStrides(piece.sizes(), before, sizes);
    if (!strides || !sameStrides(sizes, *strides, after)) return {};
    if (piece.place) {
      const std::optional<Ints> own = reshapeStrides(piece.sizes(), piece.place->strides, sizes);
      if (own) piece.place->strides = *own;
      if (!own) piece.place.reset();
    }
    Builder b = builderAfter(piece.part);
    piece.part = reshape(b, piece.part, sizes);
  }
  return pieces;
}

}  // namespace

Piece wholePiece(Value* value, std::optional<StatePlace> place) {
  return {Ints(value->rank(), 0), value, std::move(place)};
}

Pieces piecesAfter(Op& op, ArrayRef<Pieces> operands) {
  if (op.is(ops::Concat)) return afterConcat(op, operands);
  if (op.is(ops::Slice)) return afterSlice(op, operands[0]);
  if (op.is(ops::Transpose)) return afterTranspose(op, operands[0]);
  if (op.is(ops::Reshape)) return afterReshape(op, operands[0]);
  return {};
}

}  // namespace ingot
