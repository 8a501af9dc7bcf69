// Operators that choose elements, by index or by condition.
#include "compiler/frontend/indices.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

Expr indicesIn(Node& n, size_t index) {
  const Expr given = n.input(index);
  require(isInt(given->dtype()), "its indices are ", given->type(), ", not integers");
  return given->dtype() == DType::I64 ? given : given.to(DType::I32);
}

Expr gatherAxis(Node& n) {
  const Expr x = n.input(0), indices = indicesIn(n, 1);
  const int64_t axis = n.axis(x->rank(), 0), given = n.integer("batch_dims", 0);
  const int64_t batchAxes = given < 0 ? given + indices->rank() : given;
  if (batchAxes == 0) return gathered(x, indices, axis);
  require(batchAxes > 0 && batchAxes <= std::min(axis, indices->rank()), "it cannot have ", given,
          " batch axes");
  // The axes between the batch and the chosen one go behind the indices, and then back.
  Expr y =
      gatheredTuples(movedAxis(x, axis, batchAxes), withAxis(indices, indices->rank()), batchAxes);
  for (int64_t i = 0; i < axis - batchAxes; ++i)
    y = movedAxis(y, indices->rank() + i, batchAxes + i);
  return y;
}

Expr lookUpEmbeddings(Node& n) {
  const Expr table = n.inputOfRankAtLeast(1, 1);
  const bool isHybrid = isInt(table->dtype()) && isFloat(statedOutput(n).dtype);
  if (!isHybrid) return gathered(table, indicesIn(n, 0), 0);
  // The first converters stored signed weights under the type uint8.
  const bool isMislabelled = statedInput(n, 1).dtype == DType::U8;
  const auto flipped = [](int64_t byte) { return byte + 128; };
  const Expr bytes =
      isMislabelled
          ? settled(table.with(lookup(n.b, table, tableOf(DType::I8, DType::I8, flipped))), table)
          : table;
  return gathered(dequantized(bytes, statedInput(n, 1)), indicesIn(n, 0), 0);
}

// The older operator takes a condition for each row.
Expr selectRows(Node& n) {
  const Expr condition = n.input(0), first = n.input(1);
  const bool byRows = condition->rank() == 1 && first->rank() > 1;
  return (byRows ? alongAxis(condition, 0, first->rank()) : condition).select(first, n.input(2));
}

Expr oneHot(Node& n) {
  const int64_t rank = n.input(0)->rank() + 1, axis = n.axis(rank, 0);
  const Expr indices = withAxis(indicesIn(n, 0), axis);
  const Expr isChosen =
      indices.equals(positions(n.b, n.constantInt(1), axis, rank, indices->dtype()));
  const Expr on = n.scalarInput(2);
  return isChosen.select(on, n.scalarInput(3));
}

Expr reverseSequences(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  Ints perm = normalizeAxes({n.integer("batch_dim", 0), n.integer("seq_dim", 0)}, x->rank());
  for (const int64_t axis : iota(x->rank())) {
    if (!llvm::is_contained(perm, axis)) perm.push_back(axis);
  }
  return permuted(reversedSequences(permuted(x, perm), n.input(1, 1).to(DType::I64), 1),
                  inversePerm(perm));
}

Expr withDiagonal(Expr matrices, Expr diagonal) {
  Builder& b = diagonal.builder();
  const Extent rows = matrices->dim(-2);
  require(diagonal->rank() == matrices->rank() - 1, "its diagonal ", diagonal->type(),
          " does not fit ", matrices->type());
  // It lies along the shorter axis.
  const Expr spread = withAxis(diagonal, diagonal->rank() - (diagonal->dim(-1) == rows ? 0 : 1));
  return positions(b, rows, 0, 2)
      .equals(positions(b, matrices->dim(-1), 1, 2))
      .select(spread, matrices);
}

Expr diagonalMatrices(Node& n) {
  const Expr diagonal = n.inputOfRankAtLeast(0, 1);
  const Expr zero = diagonal.like(statedInput(n, 0).dtype == diagonal->dtype() ? 0 : -128);
  return withDiagonal(broadcastTo(zero, joinShapes({diagonal->shape(), {diagonal->dim(-1)}})),
                      diagonal);
}

}  // namespace

Builtins gatheringOperators() {
  return {
      {"EMBEDDING_LOOKUP", 2, 2, lookUpEmbeddings},
      {"GATHER", 2, 2, gatherAxis},
      {"GATHER_ND", 2, 2,
       [](Node& n) { return gatheredTuples(n.input(0), n.inputOfRankAtLeast(1, 1)); }},
      {"MATRIX_DIAG", 1, 1, diagonalMatrices},
      {"MATRIX_SET_DIAG", 2, 2,
       [](Node& n) { return withDiagonal(n.inputOfRankAtLeast(0, 2), n.input(1)); }},
      {"ONE_HOT", 4, 4, oneHot},
      {"REVERSE_SEQUENCE", 2, 2, reverseSequences},
      {"SELECT", 3, 3, selectRows},
      {"SELECT_V2", 3, 3, [](Node& n) { return n.input(0).select(n.input(1), n.input(2)); }},
  };
}

}  // namespace ingot::tflite
