// If, Loop and Scan.

#include "compiler/ops/control.h"
#include "compiler/frontend/operators/operators.h"
#include "compiler/frontend/walk/captures.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

// One number for each of `count` inputs or outputs.
Ints perValue(Node& n, StringRef name, size_t count) {
  const Ints values = n.ints(name, Ints(count, 0));
  require(values.size() == count, "attribute '", name, "' needs ", counted(count, "number"));
  return values;
}

Expr reversedIf(bool wanted, Expr x) { return wanted ? reversed(x, 0) : x; }

Items scanOnce(Node& n, ArrayRef<Value*> inputs) {
  const SourceGraph& body = n.graph("body");
  const size_t scanned = n.positive("num_scan_inputs"), states = inputs.size() - scanned;
  require(scanned <= inputs.size() && states <= body.outputs.size(),
          "its body does not fit its inputs");
  const Captures captures(n, &body);
  LoopValues operands{Values(inputs.take_front(states)), {}, captures.values()};
  for (const auto [x, axis, backwards] :
       llvm::zip(inputs.take_back(scanned), perValue(n, "scan_input_axes", scanned),
                 perValue(n, n.opset < 9 ? "directions" : "scan_input_directions", scanned))) {
    operands.sliced.push_back(
        reversedIf(backwards, movedAxis(n.expr(x), normalizeAxis(axis, x->rank()), 0)));
  }
  bool failed = false;
  const auto iterate = [&](Builder& b, Value*, const LoopValues& in) {
    Items arguments(in.carried);
    llvm::append_range(arguments, in.sliced);
    const Items made = captures.import(body, b.graph(), in.shared, arguments);
    failed = anyFailed(made);
    if (failed) return Iteration{in.carried, {}};
    return Iteration{plainTensors(ArrayRef<Item>(made).take_front(states)),
                     plainTensors(ArrayRef<Item>(made).drop_front(states))};
  };
  const LoopResults made =
      loop(n.b, operands, operands.sliced[0]->dim(0), /*reverse=*/false, iterate);
  if (failed) return Item::failed();
  Items results(made.carried);
  for (const auto [y, axis, backwards] :
       llvm::zip(made.stacked, perValue(n, "scan_output_axes", made.stacked.size()),
                 perValue(n, "scan_output_directions", made.stacked.size()))) {
    results.push_back(
        movedAxis(reversedIf(backwards, n.expr(y)), 0, normalizeAxis(axis, y->rank())));
  }
  return results;
}

// In opset 8 everything has a batch axis first.
Items scan(Node& n) {
  if (n.opset >= 9) return scanOnce(n, n.inputs());
  require(!n.has(0), "sequence lengths, which only opset 8 has, are not supported");
  const int64_t batch = n.inputOfRankAtLeast(1, 1)->dim(0);
  require(batch <= kMaxUnrolled, "its batch is over the limit of ", withCommas(kMaxUnrolled));
  std::vector<Values> outputs(n.graph("body").outputs.size());
  for (int64_t example = 0; example < batch; ++example) {
    Values inputs = n.inputs(1);
    for (Value*& input : inputs) input = picked(n.expr(input), 0, example);
    const Items made = scanOnce(n, inputs);
    if (anyFailed(made)) return Item::failed();
    for (auto [all, item] : llvm::zip(outputs, made)) all.push_back(item.value);
  }
  Items results;
  for (const auto [all, declared] : llvm::zip(outputs, n.graph("body").outputs)) {
    results.push_back(stackedRows(n, all, declared));
  }
  return results;
}

}  // namespace

Operators controlOperators() {
  return {
      {"If", 1, 1, "else_branch then_branch", conditional},
      {"Loop", 2, kAnyCount, "body", generalLoop},
      {"Scan", 1, kAnyCount,
       "body directions num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
       "scan_output_directions",
       scan},
  };
}

}  // namespace ingot::frontend
