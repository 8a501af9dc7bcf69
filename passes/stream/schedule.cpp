#include "passes/stream/schedule.h"

#include <numeric>

#include "compiler/ops/movement.h"
#include "compiler/ops/signal.h"

namespace ingot {

StreamSchedule::StreamSchedule(const Graph& graph, ArrayRef<StreamedPort> inputs,
                               ArrayRef<StatePair> states, std::optional<int64_t> step)
    : length(graph.inputs()[inputs.front().index]->dim(inputs.front().axis)),
      tracks(graph, inputs, states, 0),
      step_(step) {
  for (const StreamedPort& port : inputs) wantStream(graph.inputs()[port.index]);
  decide(graph, states);
  if (!hasWindowOutputs_) return;
  if (!hasStreamOutputs_) origin = roundUp(length, leastStep) - length;
  knowsOrigin_ = true;
  tracks = Tracks(graph, inputs, states, origin);
  decide(graph, states);
  if ((origin + length) % leastStep != 0) {
    throw Error(str("a window of ", length, " positions would start between two strides of ",
                    leastStep, ", where the outputs along the axis do not"),
                str("give the input a length that is a multiple of ", leastStep));
  }
  const auto savesWork = [](const Op* op) { return op->def().macs || op->is(ops::Stft); };
  if (edge && llvm::none_of(onStream, savesWork)) {
    throw Error(str(edge->describe(),
                    " cannot be streamed: what it gives depends on where the "
                    "window starts or ends, and so does an output"),
                "train it without padding along that axis, or take an output that keeps the axis");
  }
}

Positions StreamSchedule::neededBy(const Op& op, const Value* operand, const Track& track) {
  if (track.axis < 0) return {};
  const auto map = op.is(ops::Slice) ? PositionMap::of(op, track.axis) : std::nullopt;
  return map ? map->spanned({0, op.result()->dim(track.axis)})
             : Positions{0, operand->dim(track.axis)};
}

bool StreamSchedule::streams(const Value* value, Positions positions) const {
  const Track& track = *tracks.of(value);
  const Op* op = value->producer();
  // A flatten is free on the window, whose history then keeps its rows.
  const bool flattens =
      track.flows() && op && op->is(ops::Reshape) && tracks.stepOf(*op)->group > 1;
  const bool comesInTime = !knowsOrigin_ || (positions.last() + 1 + track.lag) * track.per <=
                                                (origin + length) * track.rate;
  const bool fitsStep = !op || step_.value_or(0) % track.leastStep == 0;
  return track.flows() && !flattens && comesInTime && fitsStep &&
         positions.first >= track.innerBegin && positions.last() < track.innerEnd;
}

void StreamSchedule::wantStream(const Value* value) {
  leastStep = std::lcm(leastStep, tracks.of(value)->leastStep);
  require(leastStep <= kMaxElements, "the strides along the streamed axis are too large");
  if (value->producer()) onStream.insert(value->producer());
}

void StreamSchedule::wantWindow(const Value* value, Positions positions) {
  const Track& track = *tracks.of(value);
  if (track.isCarried || streams(value, positions)) return wantStream(value);
  onWindow.insert(value->producer());
  if (track.edge) edge = track.edge;
}

void StreamSchedule::decide(const Graph& graph, ArrayRef<StatePair> states) {
  onStream.clear();
  onWindow.clear();
  edge = nullptr;
  for (const auto [output, name] : llvm::zip(graph.outputs(), graph.outputNames())) {
    const Track* track = tracks.of(output);
    if (!track) continue;
    const auto isFedBack = [&](const StatePair& pair) { return pair.output == name; };
    if (!track->isCarried && llvm::any_of(states, isFedBack)) {
      throw Error(str("the state ", quote(name), " depends on the whole of the streamed axis"),
                  "a model that keeps its own history needs no --stream");
    }
    if (track->axis >= 0 && track->obstacle) throw Error({*track->obstacle});
    track->axis >= 0 ? wantStream(output) : wantWindow(output, {});
    hasStreamOutputs_ |= track->axis >= 0;
    hasWindowOutputs_ |= track->axis < 0 && !track->isCarried;
  }
  for (const Op& op : llvm::reverse(graph.ops())) {
    const StreamStep* step = onStream.contains(&op) ? tracks.stepOf(op) : nullptr;
    for (const StreamStep::Read& read : step ? ArrayRef(step->reads) : ArrayRef<StreamStep::Read>())
      wantStream(read.value);
    for (const Value* x : op.operands()) {
      const Track* track = tracks.of(x);
      if (track && onStream.contains(&op) && !step) wantStream(x);
      if (track && onWindow.contains(&op)) wantWindow(x, neededBy(op, x, *track));
    }
  }
}

}  // namespace ingot
