// Follows a state's elements through reshapes, transposes, slices and concats.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

// A state op that still lacks its first operand.
struct StateUpdate {
  const OpDef* def;
  Values operands;
  Attrs attrs;
};

// Where in the state some elements lie, counted in elements.
struct StatePlace {
  int64_t offset;
  Ints strides;
  // What has been written there. All of it lies within the piece.
  std::vector<StateUpdate> updates = {};
};

// A box of a value. Pieces tile their value, and none is empty.
struct Piece {
  Ints starts;
  Value* part;                           // The box as a value of its own.
  std::optional<StatePlace> place = {};  // Nothing for elements that are not the state's.

  const Shape& sizes() const { return part->shape(); }
};
using Pieces = std::vector<Piece>;

Piece wholePiece(Value* value, std::optional<StatePlace> place = {});

// The pieces of the op's result, from those of each operand. None for an op that is not followed.
// Adds ops for the parts, most of which stay unused.
Pieces piecesAfter(Op& op, ArrayRef<Pieces> operands);

}  // namespace ingot
