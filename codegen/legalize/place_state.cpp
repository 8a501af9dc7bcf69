// Says how each state's next value differs from the one on entry, so that only that is written.
#include <llvm/ADT/DenseMap.h>

#include "codegen/layer/layer.h"
#include "codegen/layer/strides.h"
#include "codegen/legalize/passes.h"
#include "codegen/legalize/state_pieces.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ordering.h"
#include "compiler/ops/ring.h"
#include "compiler/ops/state.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

// A value in more pieces counts as new, so that the code and this pass's time stay small.
constexpr size_t kMostPieces = 256;

// How far after its own place the piece lies in the state, if the value were dense at offset 0.
std::optional<int64_t> displacementOf(const Piece& piece, ArrayRef<int64_t> strides) {
  if (!piece.place || !sameStrides(piece.sizes(), piece.place->strides, strides))
    return std::nullopt;
  return piece.place->offset - offsetOf(piece.starts, strides);
}

// Whether shifting `piece` could read what has been written to `other`, both in a dense `shape`.
bool readsFrom(const Piece& piece, const Piece& other, ArrayRef<int64_t> shape) {
  bool isApart = false;
  for (const auto [axis, stride] : llvm::enumerate(stridesOf(shape))) {
    const int64_t begin = piece.place->offset / stride % shape[axis];
    const int64_t end = begin + piece.sizes()[axis];
    if (end > shape[axis]) return true;
    isApart |= end <= other.starts[axis] || other.starts[axis] + other.sizes()[axis] <= begin;
  }
  return !isApart;
}

class StatePlacer {
 public:
  StatePlacer(Graph& graph, Value* input) : graph_(graph) {
    Builder b = builderAfter(input);
    b.origins = {input->name()};
    entry_ = b.create(ops::ReadState, input);
    input->replaceAllUsesWith(entry_);
    entry_->producer()->setOperand(0, input);
    remember(entry_, {wholePiece(entry_, StatePlace{0, stridesOf(entry_->shape())})});
  }

  void run(size_t output) {
    for (Op* op : llvm::to_vector(llvm::make_pointer_range(graph_.ops()))) follow(*op);
    Builder b(graph_);
    b.origins = {graph_.outputNames()[output]};
    Value* next = apply(b, updatesTo(graph_.outputs()[output]));
    graph_.returnOp().setOperand(output, b.create(ops::Reshape, next, {{"shape", next->shape()}}));
  }

 private:
  Pieces piecesOf(Value* value) const {
    if (value->elements() == 0) return {};
    const auto found = pieces_.find(value);
    return found != pieces_.end() ? found->second : Pieces{wholePiece(value)};
  }

  void remember(const Value* value, Pieces pieces) {
    const auto isPlaced = [](const Piece& piece) { return piece.place.has_value(); };
    if (value->elements() > 0 && pieces.size() <= kMostPieces && llvm::any_of(pieces, isPlaced))
      pieces_[value] = std::move(pieces);
  }

  void follow(Op& op) {
    if (llvm::none_of(op.operands(), [&](const Value* x) { return pieces_.contains(x); })) return;
    if (op.is(ops::Scatter)) return followScatter(op);
    if (!isMovement(op) || op.isOpen() || op.result()->elements() == 0) return;
    std::vector<Pieces> operands;
    for (Value* operand : op.operands()) operands.push_back(piecesOf(operand));
    remember(op.result(), piecesAfter(op, operands));
    if (!op.is(ops::Concat)) return;
    if (const std::optional<StatePlace> place = placeFor(op, op.result()))
      remember(replaceByVersion(op, *place), piecesOf(op.result()));
  }

  void followScatter(Op& op) {
    Value *target = op.operand(0), *indices = op.operand(1), *values = op.operand(2);
    if (values->elements() == 0 || !isSmallChange(values->elements().most(), target)) return;
    std::optional<StatePlace> place = placeFor(op, target);
    if (!place) return;
    Builder b(op);
    const int64_t axis = op.get(attr::axis);
    Value* old = b.create(ops::Gather, {within(b, entry_, place->offset, target->shape()), indices},
                          {{"axis", axis}});
    place->updates.push_back({&ops::ScatterState,
                              {held(values), held(old), held(indices)},
                              {{"offset", place->offset},
                               {"length", int64_t{target->dim(axis)}},
                               {"axis", axis},
                               {"kind", op.get(attr::kind).str()}}});
    Value* result = replaceByVersion(op, *place);
    remember(result, {wholePiece(result, place)});
  }

  // The new elements and the old ones are both kept, which has to take less than a copy.
  static bool isSmallChange(int64_t elements, const Value* of) {
    return 2 * elements < of->elements();
  }

  // The dense part of the state that a few writes, which can be taken back, turn into the value.
  std::optional<StatePlace> placeFor(Op& op, Value* value) {
    const Pieces pieces = piecesOf(value);
    const Ints strides = stridesOf(value->shape());
    std::optional<int64_t> offset;
    int64_t changed = 0;
    for (const Piece& piece : pieces) {
      const std::optional<int64_t> own = displacementOf(piece, strides);
      if (!offset) offset = own;
      if (!own || own != offset) changed += piece.part->elements();
    }
    if (!offset || *offset < 0 || *offset + value->elements() > entry_->elements() ||
        !isSmallChange(changed, value)) {
      return std::nullopt;
    }
    Builder b(op);
    StatePlace place{*offset, strides};
    for (const Piece& piece : pieces) {
      if (displacementOf(piece, strides) == offset) {
        llvm::append_range(place.updates, piece.place->updates);
        continue;
      }
      Value* old =
          slice(b, within(b, entry_, *offset, value->shape()), piece.starts, piece.sizes());
      place.updates.push_back(writing(piece, strides, *offset));
      place.updates.back().operands.push_back(held(old));
    }
    return place;
  }

  // Shifts come first, since they read the state as it was on entry.
  std::vector<StateUpdate> updatesTo(Value* next) {
    const Ints strides = stridesOf(next->shape());
    std::vector<StateUpdate> shifts, writes;
    Pieces shifted;
    for (const Piece& piece : piecesOf(next)) {
      const std::optional<int64_t> shift = displacementOf(piece, strides);
      const auto spoils = [&](const Piece& other) {
        return readsFrom(piece, other, next->shape());
      };
      if (shift == 0) {
        llvm::append_range(writes, piece.place->updates);
      } else if (shift && piece.place->updates.empty() && llvm::none_of(shifted, spoils)) {
        shifted.push_back(piece);
        shifts.push_back({&ops::ShiftState,
                          {},
                          {{"offset", offsetOf(piece.starts, strides)},
                           {"sizes", piece.sizes()},
                           {"strides", strides},
                           {"shift", *shift}}});
      } else {
        writes.push_back(writing(piece, strides, 0));
      }
    }
    llvm::append_range(shifts, writes);
    return shifts;
  }

  StateUpdate writing(const Piece& piece, const Ints& strides, int64_t offset) {
    return {&ops::UpdateState,
            {held(piece.part)},
            {{"offset", offset + offsetOf(piece.starts, strides)}, {"strides", strides}}};
  }

  // As for an output, the planner gives this reshape a buffer that stays until the run ends.
  Value* held(Value* value) {
    Value*& copy = held_[value];
    if (!copy) copy = builderAfter(value).create(ops::Reshape, value, {{"shape", value->shape()}});
    return copy;
  }

  Value* apply(Builder& b, ArrayRef<StateUpdate> updates) const {
    Value* version = entry_;
    for (const StateUpdate& update : updates) {
      Values operands{version};
      llvm::append_range(operands, update.operands);
      const auto* known = llvm::find_if(version->users(), [&](const Op* user) {
        return user->operands() == ArrayRef(operands) && user->is(*update.def) &&
               user->attrs() == update.attrs;
      });
      version = known != version->users().end() ? (*known)->result()
                                                : b.create(*update.def, operands, update.attrs);
    }
    return version;
  }

  static Value* within(Builder& b, Value* version, int64_t offset, const Shape& shape) {
    if (product(shape) == version->elements()) return reshape(b, version, shape);
    Value* flat = reshape(b, version, {version->elements()});
    return reshape(b, sliceAxis(b, flat, 0, offset, product(shape)), shape);
  }

  // Whatever reads the op's result then reads the state's own memory.
  Value* replaceByVersion(Op& op, const StatePlace& place) {
    Builder b(op);
    Value* view = within(b, apply(b, place.updates), place.offset, op.result()->shape());
    op.result()->replaceAllUsesWith(view);
    return view;
  }

  Graph& graph_;
  Value* entry_;
  llvm::DenseMap<const Value*, Pieces> pieces_;  // Of the values that hold any of the state.
  llvm::DenseMap<const Value*, Value*> held_;
};

// What is written past the state's length is no change to it until the run has succeeded.
void placeAppend(const Value* input, Value* output) {
  Op* join = skipReshapes(output)->producer(ops::Concat);
  if (!join || join->operand(0) != input || join->result()->shape() != output->shape() ||
      !input->dim(join->get(attr::axis)).asSymbol())
    return;
  Value* grown = Builder(*join).create(ops::AppendState, join->operands(), join->attrs());
  join->result()->replaceAllUsesWith(grown);
  output->producer()->setOperand(0, grown);
}

// The version of a state that the value may be a view of.
const Value* versionBehind(const Value* value) {
  for (const Op* op = value->producer(); op && isMovement(*op) && !op->is(ops::Concat);
       op = op->operand(0)->producer()) {
    if (isStateOp(*op)) return op->result();
  }
  return nullptr;
}

// A state's memory holds one version at a time. A concat of one operand is a copy of it.
void separateVersions(Op& op) {
  llvm::SmallDenseMap<const Value*, const Value*> versions;
  for (const auto [index, operand] : llvm::enumerate(op.operands())) {
    const Value* version = versionBehind(operand);
    if (!version) continue;
    if (versions.try_emplace(stateInputOf(version), version).first->second == version) continue;
    Builder b(op);
    const Shape shape = operand->rank() == 0 ? Shape{1} : operand->shape();
    Value* copy = b.create(ops::Concat, reshape(b, operand, shape), {{"axis", int64_t{0}}});
    op.setOperand(index, reshape(b, copy, operand->shape()));
  }
}

}  // namespace

void placeState(Graph& graph, PassContext& context) {
  forEachGraph(graph, [](const Graph& each) {
    const auto found = llvm::find_if(
        each.ops(), [](const Op& op) { return isStateOp(op) || op.is(ops::AppendState); });
    if (found == each.ops().end()) return;
    throw Error(str(found->describe(), " can only come from --state"),
                "compile the IR from before the pass place-state");
  });
  if (context.states.empty() || !kSincePacking2.contains(context.packing)) return;
  for (const StatePair& pair : context.states) {
    const size_t input = inputNamed(graph, pair.input), output = outputNamed(graph, pair.output);
    if (skipReshapes(graph.outputs()[output])->producer(ops::WriteRing)) continue;
    const Type& type = graph.inputs()[input]->type();
    if (type.isFixed() && type == graph.outputs()[output]->type()) {
      StatePlacer(graph, graph.inputs()[input]).run(output);
    } else {
      placeAppend(graph.inputs()[input], graph.outputs()[output]);
    }
  }
  graph.eraseDeadCode();
  for (Op& op : graph.ops()) {
    if (!isStateOp(op)) separateVersions(op);
  }
}

}  // namespace ingot
