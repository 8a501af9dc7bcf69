#include "codegen/layer/state.h"

#include "compiler/ops/camera.h"
#include "compiler/ops/control.h"
#include "compiler/ops/random.h"
#include "compiler/ops/ring.h"

namespace ingot {
namespace {

const StateSlot* findSlot(ArrayRef<StateSlot> slots, size_t StateSlot::* side, size_t index) {
  const auto* found =
      llvm::find_if(slots, [&](const StateSlot& slot) { return slot.*side == index; });
  return found == slots.end() ? nullptr : found;
}

// An empty output leaves the state as it was. False if no other can fit.
bool fitState(State& state, StateSlot& slot, const Type& made, const Type& taken) {
  if (made.dtype != taken.dtype || made.rank() != taken.rank()) return false;
  const Extent isUsed = smaller(made.elements(), 1);
  const auto needZero = [&](Extent difference) {
    state.conditions.append({difference, -difference});
    return difference.least() <= 0 && difference.most() >= 0;
  };
  for (auto [next, last, room] : llvm::zip(made.shape, taken.shape, slot.room.shape)) {
    if (next == last) continue;
    const Symbol* dimension = last.asSymbol();
    if (!dimension) {
      if ((made.isFixed() && isUsed != 0) || !needZero(isUsed * (next - last))) return false;
      continue;
    }
    if (dimension->least > 0) {
      throw Error(str("the state grows along ", quote(dimension->name), ", and so starts empty"),
                  str("give that dimension the range 0..", dimension->most));
    }
    slot.grows = true;
    room = larger(room, next.most());
    const Extent size = last + isUsed * (next - last);
    if (!needZero(state.growth.try_emplace(dimension, size).first->second - size)) return false;
  }
  return true;
}

}  // namespace

const StateSlot* State::ofInput(size_t index) const {
  return findSlot(slots, &StateSlot::input, index);
}

const StateSlot* State::ofOutput(size_t index) const {
  return findSlot(slots, &StateSlot::output, index);
}

State layOutState(const Graph& graph, ArrayRef<StatePair> pairs, int64_t alignment) {
  const std::vector<std::string> inputNames = namesOf(inputsBesideSeed(graph));
  State state;
  if (seedInputOf(graph)) state.seed = inputNames.size();
  state.byRows = inputReadByRows(graph);
  Problems problems;
  for (const StatePair& pair : pairs) {
    try {
      const size_t output = positionOfName(pair.output, graph.outputNames(), "output");
      const size_t input = positionOfName(pair.input, inputNames, "input");
      const Type &made = graph.outputs()[output]->type(), &taken = graph.inputs()[input]->type();
      if (state.ofInput(input) || state.ofOutput(output)) {
        throw Error(str(state.ofInput(input) ? "input " + quote(pair.input)
                                             : "output " + quote(pair.output),
                        " is given twice"),
                    "give each input and each output in one pair at most");
      }
      for (const OutputCount& count : outputCountsOf(graph)) {
        if (count.output != output && count.position != output) continue;
        throw Error(str("the size of output ", quote(pair.output), " depends on data"),
                    "keep that state in the calling program");
      }
      StateSlot slot{input, output, 0, {}, taken.most()};
      if (!fitState(state, slot, made, taken)) {
        throw Error(str("output ", quote(pair.output), " is ", made, ", but input ",
                        quote(pair.input), " is ", taken),
                    "pair the output with an input of its own type and shape, or open the axis "
                    "that grows with --dim NAME=0..MAX");
      }
      checkLimits(slot.room);
      slot.isRing = graph.outputs()[output]->producer(ops::WriteRing);
      slot.isPrivate = pair.isPrivate;
      if (!slot.grows) slot.initial = pair.initial ? *pair.initial : Tensor::filled(slot.room, 0);
      state.slots.push_back(slot);
    } catch (const Error& error) {
      problems.add("--state", error);
    }
  }
  problems.throwIfAny();
  for (const bool growing : {false, true}) {
    state.resetBytes = state.bytes;
    for (StateSlot& slot : state.slots) {
      if (slot.grows != growing) continue;
      slot.offset = state.bytes;
      state.bytes += roundUp(slot.room.bytes(), alignment);
    }
  }
  return state;
}

}  // namespace ingot
