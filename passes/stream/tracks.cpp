#include "passes/stream/tracks.h"

#include <llvm/Support/MathExtras.h>

#include <numeric>

#include "compiler/ops/control.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"

namespace ingot {
namespace {

using llvm::divideCeilSigned;
using llvm::divideFloorSigned;
using Kind = StreamStep::Kind;

void setRate(Track& track, int64_t rate, int64_t per) {
  track.rate = rate / std::gcd(rate, per);
  track.per = per / std::gcd(rate, per);
  track.leastStep = std::lcm(track.leastStep, track.per);
  require(std::max(track.rate, track.leastStep) <= kMaxElements, "its stride is too large");
}

Problem obstacleAt(const Op& op, const Problem& reason) {
  return {str(op.describe(), " cannot be streamed: ", reason.what), reason.hint};
}

// The first position of a read that is as in the whole model; nothing if even its padding is.
std::optional<int64_t> firstRightOf(const Track& track, const StreamStep::Read& read) {
  const bool pads = read.offset < 0;
  int64_t first = track.firstRight;
  if (track.lag < 0 && (!track.preface || (pads && read.fill != track.preface)))
    first = std::max(first, -track.lag);
  return first > 0 || (pads && !read.fill) ? std::optional(first) : std::nullopt;
}

// Where an op that cannot be streamed leaves the axis, if it clearly keeps it.
int64_t axisAfter(const Op& op, size_t operand, int64_t axis, const Value* result) {
  if (op.is(ops::Loop)) {
    const bool isStack = llvm::is_contained(resultsOf(op).stacked, result) &&
                         llvm::is_contained(operandsOf(op).sliced, op.operand(operand));
    return isStack ? axis : -1;
  }
  if (const auto map = PositionMap::from(op, operand, axis)) return map->axis;
  const bool keepsAxes =
      op.def().axisMap != AxisMap::None || op.isOneOf({&ops::GroupNorm, &ops::ScaledResize});
  return keepsAxes && result->rank() == op.operand(operand)->rank() ? axis : -1;
}

}  // namespace

Tracks::Tracks(const Graph& graph, ArrayRef<StreamedPort> inputs, ArrayRef<StatePair> states,
               int64_t origin)
    : states_(states) {
  const auto lengthOf = [&](const StreamedPort& port) -> int64_t {
    return graph.inputs()[port.index]->dim(port.axis);
  };
  for (const StreamedPort& port : inputs) {
    Track& track = tracks_[graph.inputs()[port.index]] = {.axis = port.axis};
    setRate(track, lengthOf(port), lengthOf(inputs.front()));
    track.lag = track.scaled(origin);
    track.innerEnd = lengthOf(port);
  }
  for (const Op& op : graph.ops()) follow(op);
}

const Track* Tracks::of(const Value* value) const {
  const auto found = tracks_.find(value);
  return found == tracks_.end() ? nullptr : &found->second;
}

const StreamStep* Tracks::stepOf(const Op& op) const {
  const auto found = steps_.find(&op);
  return found == steps_.end() ? nullptr : &found->second;
}

void Tracks::follow(const Op& op) {
  const auto isCarried = [&](const Value* x) { return !of(x) || of(x)->isCarried; };
  if (llvm::none_of(op.operands(), [&](const Value* x) { return of(x); })) return;
  if (llvm::all_of(op.operands(), isCarried)) {
    for (const Value* result : op.results()) tracks_[result] = {.isCarried = true};
    return;
  }
  try {
    const StreamStep step = makeStep(op);
    for (const StreamStep::Read& read : step.reads) {
      if (const auto obstacle = of(read.value)->obstacle) return block(op, *obstacle);
    }
    const Track track = after(op, step);
    for (const auto [result, axis] : llvm::zip(op.results(), step.axes)) {
      // One position of a window's is no sequence any more.
      const bool hasAxis = axis >= 0 && result->dim(axis) > 1;
      Track& own = tracks_[result] = track;
      own.axis = hasAxis ? axis : -1;
      own.isCarried = axis < 0 && step.kind == Kind::Continues;
    }
    steps_.try_emplace(&op, step);
  } catch (const Error& error) {
    Problem obstacle = obstacleAt(op, error.problems().front());
    // An attention's own reason says more than that of its scores.
    for (const Value* x : llvm::reverse(op.operands())) {
      if (of(x) && of(x)->obstacle && !op.def().macs) obstacle = *of(x)->obstacle;
    }
    block(op, obstacle);
  }
}

StreamStep Tracks::makeStep(const Op& op) const {
  const auto axisOf = [&](const Value* x) {
    return of(x) ? std::optional(of(x)->axis) : std::nullopt;
  };
  require(!op.isOpen(), "it has open sizes");
  if (op.is(ops::Loop)) return recurrentStep(op, axisOf, states_);
  if (const std::optional<StreamStep> step = attentionStep(op, axisOf)) return *step;
  return mappedStep(op, axisOf);
}

Track Tracks::after(const Op& op, const StreamStep& step) const {
  const Track& lead = *of(step.reads.front().value);
  Track track{.lag = step.kind == Kind::Moves ? INT64_MIN : 0, .innerEnd = kMaxElements};
  setRate(track, lead.rate * step.group, lead.per * step.stride);
  for (const StreamStep::Read& read : step.reads) {
    const Track& in = *of(read.value);
    require(in.rate == lead.rate && in.per == lead.per, "its operands advance at different rates");
    track.leastStep = std::lcm(track.leastStep, in.leastStep);
    const auto startingAt = [&](int64_t position) {
      return divideCeilSigned(position - read.offset, step.stride) * step.group;
    };
    track.lag = std::max(
        track.lag,
        divideCeilSigned(in.lag + read.offset + read.span - step.stride, step.stride) * step.group);
    if (const auto first = firstRightOf(in, read); first && startingAt(*first) > track.firstRight) {
      track.firstRight = startingAt(*first);
      track.wrongStart = in.wrongStart ? in.wrongStart : &op;
    }
    const int64_t last = divideFloorSigned(in.innerEnd - read.span - read.offset, step.stride);
    track.innerBegin = std::max(track.innerBegin, startingAt(in.innerBegin));
    track.innerEnd = std::min(track.innerEnd, (last + 1) * step.group);
    if (!track.edge) track.edge = in.edge;
  }
  const int64_t axis = *llvm::max_element(step.axes);
  const int64_t length =
      axis < 0 ? 0 : int64_t{op.result(llvm::find(step.axes, axis) - step.axes.begin())->dim(axis)};
  track.innerEnd = std::min(track.innerEnd, length);
  if (step.kind == Kind::Moves && track.lag < 0) {
    const std::optional<double> fill = step.reads.front().fill;
    const bool pads = op.is(ops::Pad) || op.is(ops::Concat);
    track.preface = !pads                                   ? lead.preface
                    : lead.lag >= 0 || lead.preface == fill ? fill
                                                            : std::nullopt;
    if (!track.wrongStart) track.wrongStart = lead.wrongStart ? lead.wrongStart : &op;
  }
  if (step.kind >= Kind::Recurs && track.firstRight > 0) {
    throw Error(str("it would remember the first positions, which ", track.wrongStart->describe(),
                    " pads with other than a constant"),
                "pad with zeros there, or not at all");
  }
  if (step.kind == Kind::Recurs) track.innerBegin = kMaxElements;
  if (!track.edge && (track.innerBegin > 0 || track.innerEnd < length)) track.edge = &op;
  return track;
}

void Tracks::block(const Op& op, const Problem& obstacle) {
  for (const Value* result : op.results()) {
    Track track{.obstacle = obstacle};
    for (const auto [index, x] : llvm::enumerate(op.operands())) {
      if (track.axis < 0 && of(x) && of(x)->axis >= 0)
        track.axis = axisAfter(op, index, of(x)->axis, result);
    }
    if (track.axis >= 0 && result->dim(track.axis) == 1) track.axis = -1;
    tracks_[result] = track;
  }
}

}  // namespace ingot
