#include "passes/stream/stream.h"

#include <llvm/Support/MathExtras.h>

#include "compiler/ops/expr.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/random.h"
#include "passes/fold.h"
#include "passes/layout.h"
#include "passes/rewrite/rewriter.h"
#include "passes/stream/schedule.h"

namespace ingot {
namespace {

std::vector<StreamedPort> streamedInputs(const Graph& graph, const PassContext& context) {
  std::vector<StreamedPort> ports;
  for (const auto& [name, given] : context.stream.inputs) {
    const size_t index =
        positionOfName(name, namesOf(inputsBesideSeed(graph)), "input", "--stream");
    const auto feeds = [&](const StatePair& pair) { return pair.input == name; };
    require(llvm::none_of(context.states, feeds), "--stream: ", quote(name), " is state");
    const Value* x = graph.inputs()[index];
    const int64_t axis = given < 0 ? given + x->rank() : given;
    require(axis >= 0 && axis < x->rank(), "--stream: ", quote(name), " is ", x->type(),
            ", which has no axis ", given);
    if (!x->type().isFixed() || x->dim(axis) < 2 || x->elements() == 0) {
      throw Error(str("--stream: ", quote(name), " is ", x->type(), ", which is no fixed sequence ",
                      "along axis ", axis),
                  "give it the length of a whole window with --shape or --dim");
    }
    ports.push_back({index, axis, 0});
  }
  return ports;
}

class Streamer {
 public:
  Streamer(Graph& graph, PassContext& context)
      : graph_(graph),
        facts_(context.streamed = {streamedInputs(graph, context)}),
        given_(context.states),
        schedule_(graph, facts_.inputs, given_, context.stream.step),
        step_(context.stream.step.value_or(schedule_.leastStep)),
        memory_(graph, context.states) {
    if (step_ % schedule_.leastStep != 0) {
      throw Error(str("a step of ", step_, " positions does not fit the model's strides"),
                  str("give --stream-step a multiple of ", schedule_.leastStep));
    }
    if (!schedule_.edge) return;
    context.remarks.notes.push_back(str("what ", schedule_.edge->describe(),
                                        " gives depends on where the window starts or ends, ",
                                        "so from there on each call computes the whole window"));
  }

  void run() {
    Values wholes;
    for (StreamedPort& port : facts_.inputs) {
      Value* whole = wholes.emplace_back(graph_.inputs()[port.index]);
      Type type = whole->type();
      type.shape[port.axis] = port.step = trackOf(whole).scaled(step_);
      fresh_[whole] = graph_.insertInput(port.index + 1, type, whole->name());
      for (StreamedPort& other : facts_.inputs) other.index += other.index > port.index;
    }
    const size_t outputs = graph_.outputs().size();
    for (const Op* op : snapshot(graph_)) {
      Builder b(graph_);
      b.origins = op->origins;
      if (schedule_.onStream.contains(op)) buildOnStream(b, *op);
      if (schedule_.onWindow.contains(op)) buildOnWindow(b, *op);
    }
    for (size_t index = 0; index < outputs; ++index) replaceOutput(index);
    memory_.finish();
    graph_.eraseDeadCode();
    for (const Value* whole : wholes) graph_.eraseInput(whole);
    for (auto [port, whole] : llvm::zip(facts_.inputs, wholes))
      port.index = llvm::find(graph_.inputs(), fresh_[whole]) - graph_.inputs().begin();
  }

 private:
  const Track& trackOf(const Value* value) const { return *schedule_.tracks.of(value); }

  // A history that has `fill` before the stream's start. Without one, any will do.
  StreamMemory::History& historyOf(Builder& b, const Value* value, std::optional<double> fill) {
    const Track& track = trackOf(value);
    if (track.lag < 0) fill = track.preface;
    for (StreamMemory::History* history : histories_[value]) {
      if (!history->initial && track.lag <= 0) history->initial = fill;
      if (!fill || history->initial == fill) return *history;
    }
    Expr fresh(b, fresh_.at(value));
    if (const int64_t count = fresh->dim(track.axis); fill && track.lag > 0) {
      fresh = fresh.with(memory_.hasBegun(b, -track.lag, count, count, track.axis, fresh->rank()))
                  .select(fresh, fresh.like(*fill));
    }
    StreamMemory::History& history = memory_.addHistory(fresh, track.axis);
    history.initial = fill;
    return *histories_[value].emplace_back(&history);
  }

  // With n positions a call, call t gets those from t * n + first on.
  Value* positionsOf(Builder& b, const Value* value, int64_t first, int64_t count,
                     std::optional<double> fill = {}) {
    return memory_.window(b, historyOf(b, value, fill), -trackOf(value).lag - first, count);
  }

  void buildOnStream(Builder& b, const Op& op) {
    const StreamStep* step = schedule_.tracks.stepOf(op);
    const Track& track = trackOf(op.result());
    Values results;
    if (step) {
      StreamStep::Call call{b, memory_, {}, track.scaled(step_), track.lag};
      for (const StreamStep::Read& read : step->reads) {
        call.windows.push_back(
            positionsOf(b, read.value, -call.lag / step->group * step->stride + read.offset,
                        (call.count / step->group - 1) * step->stride + read.span,
                        read.offset < 0 ? read.fill : std::nullopt));
      }
      results = step->build(call);
    } else {
      Values operands(op.operands());
      for (Value*& x : operands) x = schedule_.tracks.of(x) ? fresh_.at(x) : x;
      results = b.createAll(op.def(), operands, op.attrs(), cloneRegions(op));
    }
    for (const auto [old, result] : llvm::zip_equal(op.results(), results)) fresh_[old] = result;
  }

  // Null unless the stream has these positions of the latest window.
  Value* latest(Builder& b, const Value* value, Positions positions) {
    if (!schedule_.streams(value, positions)) return nullptr;
    const Track& track = trackOf(value);
    const int64_t first =
        positions.first + track.scaled(step_ - schedule_.origin - schedule_.length);
    waitFor(track.innerBegin - first, track.scaled(step_));
    return positionsOf(b, value, first, positions.count);
  }

  Value* onWindow(const Value* value) const {
    return (trackOf(value).isCarried ? fresh_ : windows_).at(value);
  }

  void buildOnWindow(Builder& b, const Op& op) {
    Values operands(op.operands());
    Attrs attrs = op.attrs();
    for (Value*& x : operands) {
      const Track* track = schedule_.tracks.of(x);
      if (!track) continue;
      const Positions needed = StreamSchedule::neededBy(op, x, *track);
      Value* part = latest(b, x, needed);
      if (part && op.is(ops::Slice)) {
        Shape starts = op.get(attr::starts);
        starts[track->axis] -= needed.first;
        attrs.set(attr::starts, starts);
      }
      x = part ? part : onWindow(x);
    }
    const Values results = b.createAll(op.def(), operands, attrs, cloneRegions(op));
    for (const auto [old, result] : llvm::zip_equal(op.results(), results)) windows_[old] = result;
  }

  void waitFor(int64_t positions, int64_t perCall) {
    facts_.warmUp = std::max(facts_.warmUp, llvm::divideCeilSigned(positions, perCall));
  }

  void replaceOutput(size_t index) {
    const Value* output = graph_.outputs()[index];
    const Track* track = schedule_.tracks.of(output);
    if (!track) return;
    if (track->axis < 0) return graph_.returnOp().setOperand(index, onWindow(output));
    const int64_t step = track->scaled(step_), delay = std::max<int64_t>(track->lag, 0);
    const int64_t firstRight = std::max(track->firstRight, track->preface ? 0 : -track->lag);
    facts_.outputs.push_back({index, track->axis, step, delay, firstRight, track->innerEnd});
    waitFor(delay + firstRight, step);
    Builder b(graph_);
    b.origins = {graph_.outputNames()[index]};
    graph_.returnOp().setOperand(index, positionsOf(b, output, -delay, step));
  }

  Graph& graph_;
  StreamFacts& facts_;
  std::vector<StatePair> given_;
  StreamSchedule schedule_;
  int64_t step_;
  StreamMemory memory_;
  llvm::DenseMap<const Value*, Value*> fresh_, windows_;
  llvm::DenseMap<const Value*, SmallVector<StreamMemory::History*, 1>> histories_;
};

}  // namespace

void stream(Graph& graph, PassContext& context) {
  if (context.stream.inputs.empty()) return;
  require(kSincePacking2.contains(context.packing), "--stream needs packing 2");
  for (const Op& op : graph.ops()) {
    require(!op.def().hasEffect, op.describe(), " cannot be streamed: it has open sizes");
  }
  graph.eraseDeadCode();
  Streamer(graph, context).run();
  chooseLayout(graph, context);
  fold(graph, context);
}

}  // namespace ingot
