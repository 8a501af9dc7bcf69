// Layers that keep variables. Each gives the next values of those after its outputs.
#include "compiler/tflite/parts/lstm_cell.h"
#include "compiler/tflite/parts/products.h"

namespace ingot::tflite {
namespace {

// A direction gives its sequence of outputs, and then its states.
using Direction = llvm::function_ref<Exprs(InputAt sequenceOf, bool reverse)>;

Items withStates(Node& n, const Exprs& outputs, const Exprs& states) {
  require(n.outputCount() == outputs.size() + states.size(), "it needs ",
          counted(std::ssize(outputs), "output"), ", and variables for its state");
  Items results;
  for (const Expr& value : llvm::concat<const Expr>(outputs, states)) results.push_back(value);
  return results;
}

Items oneStep(Node& n, Direction direction) {
  const Exprs made = direction([&](size_t index) { return withAxis(n.input(index, 2), 0); }, false);
  return withStates(n, {withoutAxes(made[0], {0})}, Exprs(llvm::drop_begin(made)));
}

Items overSequence(Node& n, bool isTimeMajor, int64_t directions, Direction direction) {
  Exprs outputs, states;
  for (int64_t i = 0; i < directions; ++i) {
    const Exprs made =
        direction([&](size_t index) { return timeMajor(n.input(index, 3), isTimeMajor); }, i == 1);
    outputs.push_back(timeMajor(made[0], isTimeMajor));
    llvm::append_range(states, llvm::drop_begin(made));
  }
  if (n.flag("merge_outputs")) outputs = {concatenated(outputs, 2)};
  return withStates(n, outputs, states);
}

// A second input with no weights of its own is what the backward direction reads.
size_t inputOfDirection(Node& n, bool reverse, size_t second, size_t secondWeights) {
  return reverse && n.has(second) && !n.has(secondWeights) ? second : 0;
}

Exprs plainCell(Node& n, InputAt sequenceOf, bool reverse) {
  constexpr size_t kSecond = 9;
  const size_t first = reverse ? 5 : 1, secondWeights = kSecond + 1 + reverse;
  require(isFloat(n.input(0)->dtype()), "it has no form for integers");
  Expr x =
      timesRows(sequenceOf(inputOfDirection(n, reverse, kSecond, secondWeights)), n.input(first));
  if (n.has(secondWeights)) x = x + timesRows(sequenceOf(kSecond), n.input(secondWeights));
  require(n.has(first + 1), "it has no recurrent weights");
  return overSteps(n, {plusBias(x, n.input(first + 2))}, {n.input(first + 3, 2)}, reverse,
                   [&](const Exprs& rows, const Exprs& h, InputAt input) {
                     return Exprs{activation(timesRows(h[0], input(first + 1)) + rows[0],
                                             n.word("fused_activation_function", "NONE"))};
                   });
}

Items plainSequence(Node& n, int64_t directions) {
  return overSequence(n, n.flag("time_major"), directions, std::bind_front(plainCell, std::ref(n)));
}

Items bidirectionalLstm(Node& n) {
  return overSequence(n, n.flag("time_major", true), 2, [&](InputAt sequenceOf, bool reverse) {
    LstmInputs at{.weights = reverse ? 18U : 1U,
                  .states = reverse ? 37U : 35U,
                  .norms = LstmInputs::kNone,
                  .secondX = 39,
                  .secondWeights = reverse ? 44U : 40U};
    at.x = inputOfDirection(n, reverse, at.secondX, at.secondWeights + 1);
    return lstm(n, at, sequenceOf, reverse);
  });
}

// Each filter keeps its latest results, and weighs them by their age.
Items svdf(Node& n) {
  const Expr x = n.input(0, 2), features = n.input(1, 2), ages = n.input(2, 2), given = n.input(4);
  const Extent batch = x->dim(0), filters = ages->dim(0), memory = ages->dim(1);
  require(memory > 0, "it has no memory");
  const auto remembered = [&](Expr newest) {
    return concatenated(
        {sliced(reshaped(given, {batch, filters, memory}), 2, 1, memory - 1), withAxis(newest, 2)},
        2);
  };
  const auto summed = [&](Expr products) {
    const Expr sums = withoutAxes(
        reduced(reshapedToFit(products, {batch, -1, memory * n.positive("rank")}), "sum", {2}),
        {2});
    return n.has(3) ? plusBias(sums, n.input(3)) : sums;
  };
  if (!isQuantized(n)) {
    const Expr state = remembered(timesRows(x, features));
    const Expr y = activation(summed(state * ages), n.word("fused_activation_function", "NONE"));
    return withStates(n, {y}, {reshaped(state, given->shape())});
  }
  const Scaled input = scaledOf(n), kept = scaledOf(n, 4), result = scaledOf(statedOutput(n));
  const DType dtype = given->dtype();
  const Expr fresh =
      quantized::multiplied(denseSums(x, input.zero, features, nullptr).to(DType::I32),
                            Multiplier::of(input.scale * scaledOf(n, 1).scale / kept.scale));
  const Expr state =
      remembered((fresh.clip(lowestOf(dtype), highestOf(dtype)) + kept.zero).to(dtype));
  const Expr steps =
      quantized::multiplied(summed((state.to(DType::I32) - kept.zero) * ages.to(DType::I32)),
                            Multiplier::of(kept.scale * scaledOf(n, 2).scale / result.scale));
  // The references leave the activation to the range of the result.
  return withStates(n, {quantized::narrowed(steps, {.zero = result.zero}, DType::I8)},
                    {reshaped(state, given->shape())});
}

}  // namespace

Builtins recurrentOperators() {
  return {
      {"BIDIRECTIONAL_SEQUENCE_LSTM", 39, 48, bidirectionalLstm},
      {"BIDIRECTIONAL_SEQUENCE_RNN", 9, 12, [](Node& n) { return plainSequence(n, 2); }},
      {"LSTM", 5, 24,
       [](Node& n) {
         require(n.integer("kernel_type", 0) == 0,
                 "it is of the basic kind, which only the first converter wrote");
         return oneStep(n, std::bind_front(lstm, std::ref(n), LstmInputs()));
       }},
      {"RNN", 5, 5, [](Node& n) { return oneStep(n, std::bind_front(plainCell, std::ref(n))); }},
      {"SVDF", 5, 5, svdf},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", 20, 24,
       [](Node& n) {
         return overSequence(n, n.flag("time_major"), 1,
                             std::bind_front(lstm, std::ref(n), LstmInputs()));
       }},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", 5, 5, [](Node& n) { return plainSequence(n, 1); }},
  };
}

}  // namespace ingot::tflite
