#include "codegen/plan/views.h"

#include <llvm/ADT/DenseSet.h>
#include "codegen/kernels/general/copy.h"
#include "codegen/kernels/general/ring.h"
#include "codegen/layer/strides.h"
#include "codegen/plan/movements.h"
#include "codegen/plan/ring_views.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ring.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/state.h"

namespace ingot {
namespace {

bool isFill(const Op& op) { return op.is(ops::Enlarge) && op.operands().size() > 1; }

// Before any other fill could take the same room.
bool isReadAtOnce(const Op& fill) {
  const Op* reader = fill.result()->soleUser();
  if (!reader || isMovement(*reader) || reader == &fill.graph().returnOp()) return false;
  return std::none_of(std::next(fill.getIterator()), reader->getIterator(), isFill);
}

class ViewAssigner {
 public:
  ViewAssigner(Plan& plan, const CodegenOptions& options)
      : plan_(plan), options_(options), computed_(std::exchange(plan.steps, {})) {
    for (Step& step : computed_) stepOf_[step.layer.op] = &step;
  }

  void run(ArrayRef<const Op*> order, bool joinsInPlace) {
    const Graph& graph = *plan_.graph;
    using enum Buffer::Kind;
    const PlanOptions& asked = options_.plan;
    for (const auto [index, input] : llvm::enumerate(graph.inputs())) {
      const bool inArena = asked.ioInArena && !asked.state.holdsInput(index);
      placePort(input, {.kind = inArena ? Arena : Input, .parameter = index, .isInput = true},
                asked.state.ofInput(index));
    }
    if (!asked.sizes.empty()) {
      plan_.sizesBuffer =
          plan_.addBuffer({.bytes = (std::ssize(asked.sizes) + 1) * bytesOf(DType::I64),
                           .isInput = true,
                           .isOutput = true});
    }
    for (const Op& op : graph.ops()) {
      if (isStateOp(op)) placeVersion(op);
      if (op.is(ops::AppendState)) plan_.views[op.result()] = viewOf(op.operand(0));
      if (op.is(ops::WriteRing)) plan_.views[op.result()] = viewOfRing(plan_, op);
    }
    for (const auto [index, output] : llvm::enumerate(graph.outputs())) {
      const Value* source = output->producer()->operand(0);
      if (asked.state.ofOutput(index) && source->producer() &&
          (isStateOp(*source->producer()) || source->producer(ops::WriteRing) ||
           (source->producer(ops::AppendState) &&
            source->producer()->operand(0) ==
                graph.inputs()[asked.state.ofOutput(index)->input]))) {
        plan_.views[output] = viewOf(source);
        continue;
      }
      const bool inArena = asked.ioInArena || asked.state.ofOutput(index);
      placePort(output, {.kind = inArena ? Arena : Output, .parameter = index, .isOutput = true},
                nullptr);
    }
    for (int checks = 0; const Op* op : order) checksUpTo_[op] = checks += op->def().hasEffect;
    for (const Op* op : llvm::reverse(order)) {
      if (joinsInPlace || !op->is(ops::Concat)) placeOperands(*op);
    }
    for (const Op& op : llvm::make_pointee_range(order)) {
      if (isStateOp(op)) continue;
      if (op.is(ops::WriteRing)) {
        writeRing(op);
      } else if (op.is(ops::ReadRing)) {
        readRing(op);
      } else if (isMovement(op)) {
        addMovement(op);
      } else {
        Step& step = *stepOf_[&op];
        for (const Value* value : llvm::concat<const Value*>(step.reads, step.writes))
          viewOf(value);
        plan_.steps.push_back(std::move(step));
      }
    }
  }

 private:
  void giveBuffer(const Value* value, Buffer buffer) {
    giveBuffer(value, buffer, value->type().most());
  }

  void giveBuffer(const Value* value, Buffer buffer, const Type& room) {
    buffer.bytes = room.most().bytes();
    plan_.views[value] = {plan_.addBuffer(buffer), 0, stridesOf(room.shape)};
    if (buffer.kind == Buffer::Kind::Arena && room.isFixed()) haveRoom_.insert(value);
  }

  void placePort(const Value* value, Buffer buffer, const StateSlot* slot) {
    buffer.isTight = !slot && !value->type().isFixed();
    giveBuffer(value, buffer, slot ? slot->room : value->type());
  }

  // An update is no step: what it writes waits in the arena until the run has succeeded.
  void placeVersion(const Op& op) {
    const size_t input = plan_.buffers[plan_.bufferOf(op.operand(0))].parameter;
    giveBuffer(
        op.result(),
        {.kind = Buffer::Kind::Input, .parameter = input, .version = op.result(), .isInput = true});
    for (const Value* held : op.operands().drop_front()) {
      if (!plan_.views.contains(held)) giveBuffer(held, {.isOutput = true});
    }
  }

  View viewOf(const Value* value) {
    if (!plan_.views.contains(value)) {
      giveBuffer(value, value->constant()
                            ? Buffer{.kind = Buffer::Kind::Constant, .constant = value}
                            : Buffer{});
    }
    return plan_.views[value];
  }

  bool accepts(const Op* op, const Value* value, const View& view) const {
    return isMovement(*op) ||
           (view.isFixed() && acceptsStrides(stepOf_.at(op)->kernel(), value, view.strides));
  }

  bool usersAccept(const Value* value, const View& view) const {
    return llvm::all_of(value->users(), [&](const Op* op) { return accepts(op, value, view); });
  }

  bool canLiveIn(const Value* value, const View& view, bool hasRoom) const {
    const Op* producer = value->producer();
    if (!producer || plan_.views.contains(value) || producer->is(ops::ReadRing)) return false;
    // A reshape that is not free has to copy, and can do so only in its operand's shape.
    if (producer->is(ops::Reshape) && operandViews(*producer, view).empty()) return false;
    // A kernel may write past its open sizes.
    if (!value->type().isFixed() && !isMovement(*producer) && !hasRoom) return false;
    return accepts(producer, value, view) && usersAccept(value, view);
  }

  // Has producers write into a concat's result or an output, through reshapes and transposes.
  void placeOperands(const Op& op) {
    if (op.is(ops::WriteRing)) {
      const View slot = slots_[&op] = viewOfNewRows(plan_, op);
      if (canLiveIn(op.operand(2), slot, /*hasRoom=*/false)) plan_.views[op.operand(2)] = slot;
      return;
    }
    if (!isMovement(op) || (!op.is(ops::Concat) && !plan_.views.contains(op.result()))) return;
    for (auto [operand, view] : llvm::zip(op.operands(), operandViews(op, viewOf(op.result())))) {
      const bool hasRoom = haveRoom_.contains(op.result()) && sharesRoom(op, operand);
      if ((op.is(ops::Shrink) && !hasRoom) || !canLiveIn(operand, view, hasRoom)) continue;
      // The sizes that say where it goes, and that it fits, must be known when it is made.
      const bool isOpen = !view.isFixed() || !operand->type().isFixed();
      if (isOpen && checksUpTo_[operand->producer()] != checksUpTo_[&op]) continue;
      plan_.views[operand] = view;
      if (hasRoom) haveRoom_.insert(operand);
    }
  }

  // An enlarge may read whatever else is in the buffer, but may fill only its operand's own room.
  bool canBeView(const Op& op, const View& view) const {
    const Value *operand = op.operand(0), *result = op.result();
    if (plan_.views.contains(result) || !usersAccept(result, view)) return false;
    if (!op.is(ops::Enlarge)) return true;
    if (isFill(op))
      return haveRoom_.contains(operand) && result->type().most() == operand->type().most() &&
             isReadAtOnce(op);
    const Buffer& buffer = plan_.buffers[view.buffer];
    return view.isFixed() && !buffer.isTight && liesWithin(result->type(), view, buffer.bytes);
  }

  void addStep(const Op& op, Kernel kernel, const Value* read, const Value* written) {
    Step& step =
        plan_.steps.emplace_back(Step{.layer = Layer(op), .reads = {read}, .writes = {written}});
    step.offer({std::move(kernel)});
  }

  void writeRing(const Op& op) {
    const Value* rows = op.operand(2);
    const Copy copy{rows->type(), viewOf(rows), slots_.at(&op)};
    if (!sameView(copy.from, copy.to, rows->shape()))
      addStep(op, copyKernel({copy}, options_.target), rows, op.result());
  }

  void readRing(const Op& op) {
    if (const std::optional<View> view = viewOfRowsRead(plan_, op)) {
      require(usersAccept(op.result(), *view), "internal error: a layer cannot read ",
              op.describe());
      plan_.views[op.result()] = *view;
    } else {
      viewOf(op.result());
      addStep(op, unrollKernel(op, options_.target), op.operand(0), op.result());
    }
  }

  void addMovement(const Op& op) {
    const Value* result = op.result();
    if (result->elements() == 0) {
      viewOf(result);
      return;
    }
    Step step{.layer = Layer(op), .writes = {result}};
    std::vector<Copy> copies;
    const auto copy = [&](const Value* source, const View& from, const View& to, const Type& type) {
      if (sameView(from, to, type.shape) || type.elements() == 0) return;
      copies.push_back({type, from, to});
      step.reads.push_back(source);
    };
    const Value* first = op.operand(0);
    const std::optional<View> direct = isJoin(op) ? std::nullopt : resultView(op, viewOf(first));
    if (!direct) {
      // Only a dense tensor can be seen in any other shape.
      if (op.is(ops::Reshape) && !plan_.views.contains(result))
        giveBuffer(result, {}, result->type());
      for (auto [operand, to] : llvm::zip_equal(op.operands(), operandViews(op, viewOf(result)))) {
        copy(operand, viewOf(operand), to, operand->type());
      }
    } else if (canBeView(op, *direct)) {
      plan_.views[result] = *direct;
      if (haveRoom_.contains(first) && sharesRoom(op, first)) haveRoom_.insert(result);
    } else {
      copy(first, *direct, viewOf(result), op.is(ops::Enlarge) ? first->type() : result->type());
    }
    if (isFill(op)) {
      View fill = viewOf(op.operand(1));
      fill.strides.assign(result->rank(), 0);
      for (const auto& [to, shape] : filledParts(op, viewOf(result)))
        copy(op.operand(1), fill, to, {result->dtype(), shape});
    }
    if (copies.empty()) return;
    step.offer({copyKernel(std::move(copies), options_.target)});
    plan_.steps.push_back(std::move(step));
  }

  Plan& plan_;
  const CodegenOptions& options_;
  std::vector<Step> computed_;
  llvm::DenseMap<const Op*, Step*> stepOf_;
  llvm::DenseMap<const Op*, View> slots_;      // Where each write_ring puts its rows.
  llvm::DenseMap<const Op*, int> checksUpTo_;  // How many ops have defined or checked sizes.
  // The values that have the room past their open sizes to themselves, up to the bounds.
  llvm::DenseSet<const Value*> haveRoom_;
};

}  // namespace

bool acceptsStrides(const Kernel& kernel, const Value* value, ArrayRef<int64_t> strides) {
  return isDense(value->shape().most(), strides) ||
         (kernel.accepts && kernel.accepts(value, strides));
}

void assignViews(Plan& plan, ArrayRef<const Op*> order, const CodegenOptions& options,
                 bool joinsInPlace) {
  ViewAssigner(plan, options).run(order, joinsInPlace);
}

}  // namespace ingot
