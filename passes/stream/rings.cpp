// Finds the states that hold the latest positions of a sequence, and makes rings of them.
#include <llvm/ADT/MapVector.h>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/expr.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/ring.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/rewriter.h"
#include "passes/stream/memory.h"
#include "passes/stream/stream.h"

namespace ingot {
namespace {

// Positions of the sequence that is a state and then this call's new part.
struct Stretch {
  int64_t axis, begin, end;
};

class Cache {
 public:
  Cache(Graph& graph, StatePair& pair)
      : graph_(&graph), pair_(&pair), output_(outputNamed(graph, pair.output)) {}

  // Whether the next state is the sequence without its start, and keeps some of the last.
  bool find() {
    const size_t input = inputNamed(*graph_, pair_->input);
    if (input == graph_->inputs().size() || output_ == graph_->outputs().size()) return false;
    state_ = graph_->inputs()[input];
    const Value* next = graph_->outputs()[output_];
    const DType dtype = state_->dtype();
    if (!state_->type().isFixed() || next->type() != state_->type() || state_->elements() == 0 ||
        bitsOf(dtype) < (isFloat(dtype) ? 32 : 8))
      return false;
    for (int64_t axis = 0; axis < state_->rank(); ++axis) {
      follow(axis);
      const auto found = stretches_.find(graph_->outputs()[output_]);
      if (fresh_ && found != stretches_.end() && found->second.axis == axis &&
          found->second.begin == step_ && step_ <= length_)
        return true;
    }
    return false;
  }

  // Gives the number of its slots.
  int64_t makeRing(Value* positions, int64_t index) {
    std::vector<std::pair<Value*, Stretch>> reads;
    int64_t oldest = length_;
    for (const auto& [value, stretch] : stretches_) {
      if (!isRead(value)) continue;
      reads.emplace_back(value, stretch);
      oldest = std::min(oldest, stretch.begin);
    }
    chooseOrder();
    const int64_t rows = roundUp(length_ - oldest, step_) + step_;
    const size_t input = inputNamed(*graph_, pair_->input);
    pair_->initial = initialRing(rows);
    pair_->isPrivate = true;
    Value* ring = graph_->insertInput(input + 1, pair_->initial->type(), pair_->input);
    const Attrs attrs{{"first", index}, {"step", step_}};
    Builder writer = builderAfter(fresh_);
    Value* written =
        writer.create(ops::WriteRing, {ring, positions, asRows(writer, fresh_, freshAxis_)}, attrs);
    graph_->returnOp().setOperand(output_, written);
    for (auto [value, stretch] : reads) {
      const bool hasNew = stretch.end > length_;
      Builder b = builderAfter(hasNew ? written : value);
      Shape starts(ring->rank(), 0), sizes = ring->shape();
      starts[1] = stretch.begin + rows - length_ - step_;
      sizes[1] = stretch.end - stretch.begin;
      Attrs own = attrs;
      own.set(attr::starts, starts);
      own.set(attr::sizes, sizes);
      Value* part = sizes[1] == rows && ignoresOrder(value, stretch.axis)
                        ? written
                        : b.create(ops::ReadRing, {hasNew ? written : ring, positions}, own);
      value->replaceAllUsesWith(fromRows(b, part, value));
    }
    return rows / step_;
  }

  // Once nothing reads it.
  void eraseOldState() const { graph_->eraseInput(state_); }

 private:
  void follow(int64_t axis) {
    axis_ = axis;
    length_ = state_->dim(axis);
    fresh_ = nullptr;
    stretches_.clear();
    stretches_.insert({state_, {axis, 0, length_}});
    for (const Op& op : graph_->ops()) {
      if (op.operands().empty() || op.isOpen() || !stretches_.contains(op.operand(0))) continue;
      if (const auto stretch = after(op, stretches_[op.operand(0)]))
        stretches_.insert({op.result(), *stretch});
    }
  }

  std::optional<Stretch> after(const Op& op, Stretch in) {
    const Shape &from = op.operand(0)->shape(), &to = op.result()->shape();
    if (op.is(ops::Reshape)) {
      const std::optional<int64_t> axis = axisAfterReshape(from, in.axis, to);
      const bool keepsAxes = axis && permute(from, longAxesIn(iota(from.size()), from)) ==
                                         permute(to, longAxesIn(iota(to.size()), to));
      return keepsAxes ? std::optional(Stretch{*axis, in.begin, in.end}) : std::nullopt;
    }
    if (op.is(ops::Slice)) {
      const int64_t begin = in.begin + op.get(attr::starts)[in.axis], size = to[in.axis];
      const bool cutsOnlyAxis =
          !op.has(attr::steps) && size > 0 && product(to) / size == product(from) / from[in.axis];
      return cutsOnlyAxis ? std::optional(Stretch{in.axis, begin, begin + size}) : std::nullopt;
    }
    if (!op.is(ops::Concat) || op.get(attr::axis) != in.axis || op.operands().size() != 2 ||
        in.end != length_ || stretches_.contains(op.operand(1)) || op.operand(1)->constant() ||
        op.operand(1)->elements() == 0 || (fresh_ && fresh_ != op.operand(1)))
      return std::nullopt;
    fresh_ = op.operand(1);
    freshAxis_ = in.axis;
    step_ = fresh_->dim(in.axis);
    return Stretch{in.axis, in.begin, length_ + step_};
  }

  bool isRead(const Value* value) const {
    const auto reads = [&](const Op* user) {
      return user->resultCount() != 1 || !stretches_.contains(user->result());
    };
    return llvm::count_if(value->users(), reads) > (value == graph_->outputs()[output_] ? 1 : 0);
  }

  static bool ignoresOrder(const Value* value, int64_t axis) {
    return llvm::all_of(value->users(), [&](const Op* user) {
      return user->is(ops::Reduce) && llvm::is_contained(user->get(attr::axes), axis);
    });
  }

  // A row has the other axes in the order in which a layer reads them.
  void chooseOrder() {
    order_ = iota(state_->rank());
    for (const auto& [value, stretch] : stretches_) {
      for (const Op* user : value->users()) {
        if (user->is(ops::Transpose) && value->rank() == state_->rank() && stretch.axis == axis_)
          order_ = user->get(attr::perm);
      }
    }
    llvm::erase(order_, axis_);
    order_.insert(order_.begin() + (hasBatch() ? 1 : 0), axis_);
  }

  bool hasBatch() const {
    return !order_.empty() && order_[0] != axis_ && state_->dim(order_[0]) == 1;
  }

  Shape shapeWith(Extent rows) const {
    Shape shape = state_->shape();
    shape[axis_] = rows;
    return shape;
  }

  Value* asRows(Builder& b, Value* x, int64_t axis) const {
    x = transpose(b, reshape(b, x, shapeWith(x->dim(axis))), order_);
    Shape shape = x->shape();
    if (!hasBatch()) shape.insert(shape.begin(), 1);
    return reshape(b, x, shape);
  }

  Value* fromRows(Builder& b, Value* rows, const Value* like) const {
    Value* x = reshape(b, rows, permute(shapeWith(rows->dim(1)), order_));
    return reshape(b, transpose(b, x, inversePerm(order_)), like->shape());
  }

  // The first call writes the first slot, so the history lies at the end.
  Tensor initialRing(int64_t rows) const {
    Graph scratch;
    Builder b(scratch);
    Value* history =
        asRows(b, b.constant(pair_->initial.value_or(Tensor::filled(state_->type(), 0))), axis_);
    Ints sources;
    for (int64_t row = length_ - rows; row < length_; ++row)
      sources.push_back(std::max<int64_t>(row, 0));
    return requiredConstant(gather(b, history, b.indices(sources), 1));
  }

  Graph* graph_;
  StatePair* pair_;
  size_t output_;
  Value *state_ = nullptr, *fresh_ = nullptr;
  int64_t axis_ = 0, freshAxis_ = 0, length_ = 0, step_ = 0;
  llvm::MapVector<Value*, Stretch> stretches_;
  Ints order_;
};

}  // namespace

void makeRings(Graph& graph, PassContext& context) {
  if (!kSincePacking2.contains(context.packing)) return;
  std::vector<size_t> found;
  for (auto [index, pair] : llvm::enumerate(context.states)) {
    if ((pair.isOwn || context.opaqueState) && Cache(graph, pair).find()) found.push_back(index);
  }
  if (found.empty()) return;
  const Type type{DType::I32, {std::ssize(found)}};
  Value* positions = addState(graph, context.states, "positions", Tensor::filled(type, 0));
  Ints slots;
  for (const size_t index : found) {
    // One cache's new part may be a stretch of another, which has been replaced meanwhile.
    Cache cache(graph, context.states[index]);
    const bool isCache = cache.find();
    slots.push_back(isCache ? cache.makeRing(positions, std::ssize(slots)) : 1);
    graph.eraseDeadCode();
    if (isCache) cache.eraseOldState();
  }
  Builder b(graph);
  b.origins = {positions->name()};
  const Expr next = Expr(b, positions) + 1;
  setNextState(positions,
               (next < b.constant(Tensor::fromInts(type, slots))).select(next, next.like(0)));
}

}  // namespace ingot
