#include "tools/lib/samples/sequence.h"

#include "compiler/ir/evaluator.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ring.h"
#include "tools/lib/samples/samples.h"

namespace ingot {
namespace {

constexpr int64_t kWindowsCompared = 4;

Tensor joined(ArrayRef<Tensor> parts, int64_t axis) {
  Graph graph;
  Builder b(graph);
  Values values;
  for (const Tensor& part : parts) values.push_back(b.constant(part));
  return requiredConstant(concat(b, values, axis));
}

Tensor partOf(const Tensor& x, int64_t axis, int64_t first, int64_t count) {
  Shape shape = x.shape();
  shape[axis] = count;
  const Ints strides = stridesOf(x.shape());
  return takeStrided(x, shape, strides, first * strides[axis]);
}

void reset(const Graph& graph, ArrayRef<StatePair> states, Tensors& inputs) {
  for (const StatePair& pair : states) {
    Tensor& state = inputs[inputNamed(graph, pair.input)];
    state = pair.initial.value_or(Tensor::filled(state.type(), 0));
  }
}

}  // namespace

Sequence::Sequence(const Graph& model, std::vector<StatePair> modelStates, const Graph& called,
                   std::vector<StatePair> states, StreamFacts streamed, uint64_t seed,
                   std::optional<int64_t> calls)
    : model_(model),
      called_(called),
      states_(std::move(states)),
      modelStates_(std::move(modelStates)),
      streamed_(std::move(streamed)),
      seed_(seed) {
  if (!streamed_.inputs.empty()) {
    const StreamedPort& first = streamed_.inputs.front();
    length_ = model.inputs()[first.index]->dim(first.axis);
    step_ = first.step;
  }
  calls_ = calls.value_or(usualCalls());
  for (const StreamedPort& port : streamed_.inputs) {
    Tensors parts;
    for (int64_t i = 0; i < divideUp(calls_ * step_, length_); ++i)
      parts.push_back(seededInputs(model, seed + i)[port.index]);
    endless_.push_back(joined(parts, port.axis));
  }
}

// Two windows, or else two laps of the longest ring.
int64_t Sequence::usualCalls() const {
  int64_t lap = step_ ? divideUp(length_, step_) : 1;
  for (const Op& op : called_.ops()) lap = std::max(lap, isRingOp(op) ? slotsOf(op) : 0);
  return 2 * lap;
}

Tensors Sequence::modelInputs(int64_t start) const {
  Tensors inputs = seededInputs(model_, seed_ + (step_ ? 0 : start));
  for (const auto [port, all] : llvm::zip(streamed_.inputs, endless_)) {
    inputs[port.index] =
        partOf(all, port.axis, start * port.step / step_, inputs[port.index].shape()[port.axis]);
  }
  reset(model_, modelStates_, inputs);
  return inputs;
}

Tensors Sequence::inputsOf(int64_t call) const {
  const Tensors given = seededInputs(model_, seed_ + (step_ ? 0 : call));
  Tensors inputs;
  for (const Value* input : called_.inputs()) {
    const size_t index = inputNamed(model_, input->name());
    const bool isKept = index < given.size() && given[index].type() == input->type();
    inputs.push_back(isKept ? given[index] : Tensor::filled(input->type(), 0));
  }
  for (const auto [port, all] : llvm::zip(streamed_.inputs, endless_))
    inputs[port.index] = partOf(all, port.axis, call * port.step, port.step);
  reset(called_, states_, inputs);
  return inputs;
}

void Sequence::addOthers(std::string place, const Tensors& got, const Tensors& expected,
                         std::vector<Comparison>& all) const {
  for (const auto [index, name] : llvm::enumerate(called_.outputNames())) {
    const auto gives = [&](const StatePair& pair) { return pair.output == name; };
    if (llvm::none_of(states_, gives) && !streamedAt(streamed_.outputs, index))
      all.push_back({place, index, got[index], expected[outputNamed(model_, name)]});
  }
}

void Sequence::compareCalls(ArrayRef<Tensors> outputs, std::vector<Comparison>& all) const {
  Tensors last;
  for (const auto [call, got] : llvm::enumerate(outputs)) {
    Tensors inputs = modelInputs(static_cast<int64_t>(call));
    for (const StatePair& pair : call > 0 ? ArrayRef(modelStates_) : ArrayRef<StatePair>())
      inputs[inputNamed(model_, pair.input)] = last[outputNamed(model_, pair.output)];
    last = evaluate(model_, inputs);
    addOthers(str("call ", call), got, last, all);
  }
}

void Sequence::compareStream(ArrayRef<Tensors> outputs, std::vector<Comparison>& all) const {
  const Tensors whole = streamed_.outputs.empty() ? Tensors() : evaluate(model_, modelInputs(0));
  for (const StreamedPort& port : streamed_.outputs) {
    const int64_t count =
        std::min(port.endRight, calls_ * port.step - port.delay) - port.firstRight;
    if (count <= 0) continue;
    Tensors parts;
    for (const Tensors& got : outputs) parts.push_back(got[port.index]);
    all.push_back({str("positions ", port.firstRight, " to ", port.firstRight + count - 1),
                   port.index,
                   partOf(joined(parts, port.axis), port.axis, port.delay + port.firstRight, count),
                   partOf(whole[port.index], port.axis, port.firstRight, count)});
  }
  if (streamed_.outputs.size() + states_.size() == called_.outputs().size()) return;
  const int64_t first = divideUp(length_, step_) - 1;
  for (int64_t call = first; call < calls_; call += divideUp(calls_ - first, kWindowsCompared)) {
    // The model's own state is known only at the stream's start.
    const int64_t start = (call + 1) * step_ - length_;
    if (start == 0 || modelStates_.empty())
      addOthers(str("call ", call), outputs[call], evaluate(model_, modelInputs(start)), all);
  }
}

std::vector<Sequence::Comparison> Sequence::compare(ArrayRef<Tensors> outputs) const {
  std::vector<Comparison> all;
  step_ ? compareStream(outputs, all) : compareCalls(outputs, all);
  return all;
}

}  // namespace ingot
