// Streams an op by its position map.
#include "compiler/ir/evaluator.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/match.h"
#include "passes/stream/steps.h"

namespace ingot {
namespace {

bool repeatsAlong(const Value* value, int64_t axis) {
  const Op* repeat = value->producer(ops::Broadcast);
  return repeat && (repeat->operand(0)->rank() == 0 || repeat->operand(0)->dim(axis) == 1);
}

// Kernels read a ring by the rows of an image, so the streamed axis must be its first.
Value* withAxisFirst(Builder& b, Value* result, int64_t axis) {
  const Op* op = result->producer();
  if (!op || !op->isOneOf({&ops::Conv, &ops::Pool}) || !op->get(attr::channelsLast) ||
      result->rank() != 4 || axis != 2)
    return result;
  const Ints perm{0, 2, 1, 3};
  Values operands(op->operands());
  operands[0] = transpose(b, operands[0], perm);
  if (op->is(ops::Conv) && dataOf(operands[1])) {
    operands[1] = b.constant(transposed(*dataOf(operands[1]), {0, 1, 3, 2}), operands[1]->name());
  } else if (op->is(ops::Conv)) {
    operands[1] = transpose(b, operands[1], {0, 1, 3, 2});
  }
  Attrs attrs = op->attrs();
  for (const auto name :
       {attr::window, attr::strides, attr::dilations, attr::pads, attr::countedPads}) {
    if (!attrs.has(name)) continue;
    Ints values = attrs.get(name);
    for (size_t i = 0; i < values.size(); i += 2) std::swap(values[i], values[i + 1]);
    attrs.set(name, values);
  }
  return transpose(b, b.create(op->def(), operands, attrs), perm);
}

PositionMap mapOf(const Op& op, AxisOf axisOf) {
  for (const auto [index, operand] : llvm::enumerate(op.operands())) {
    if (axisOf(operand) < 0) continue;
    const std::optional<PositionMap> map = PositionMap::from(op, index, *axisOf(operand));
    if (!map) break;
    return *map;
  }
  fail("it works on the whole of the streamed axis at once, or treats its positions differently");
}

}  // namespace

void requireUniform(const Value* value, int64_t axis) {
  if (repeatsAlong(value, axis)) return;
  const std::optional<Tensor> data = evaluateConstant(value);
  if (!data) {
    throw Error(
        "one of its operands has the streamed axis, but does not come from a streamed input",
        "give --stream for that input too");
  }
  Ints strides = stridesOf(data->shape());
  strides[axis] = 0;
  require(takeStrided(*data, data->shape(), strides).identical(*data),
          "one of its constants differs from position to position, and a stream has no last one");
}

Value* uniformPart(Builder& b, Value* value, int64_t axis, int64_t count) {
  Shape shape = value->shape();
  shape[axis] = count;
  return broadcast(
      b,
      repeatsAlong(value, axis) ? value->producer()->operand(0) : sliceAxis(b, value, axis, 0, 1),
      shape);
}

StreamStep mappedStep(const Op& op, AxisOf axisOf) {
  const PositionMap map = mapOf(op, axisOf);
  StreamStep step{.axes = {map.axis}, .reads = {}, .group = map.group, .stride = map.stride};
  SmallVector<bool> isRead;
  for (const auto [operand, axis] : llvm::zip(op.operands(), map.operandAxes)) {
    const std::optional<int64_t> own = axisOf(operand);
    require(!own || (own == axis && axis >= 0),
            "each position of its result depends on the whole of the streamed axis");
    if (!own && axis >= 0) requireUniform(operand, axis);
    if (own) step.reads.push_back({operand, axis, map.offset, map.span(), map.fill});
    isRead.push_back(own.has_value());
  }
  using namespace ops;
  const bool moves = op.isOneOf({&Reshape, &Transpose, &Slice, &Pad}) ||
                     (op.is(Concat) && op.get(attr::axis) == map.axis);
  if (moves && map.group == 1 && map.stride == 1 && map.taps == 1)
    step.kind = StreamStep::Kind::Moves;
  step.build = [map, isRead](StreamStep::Call& call) {
    const Positions made{0, call.count}, given = map.spanned(made);
    Values operands(map.op->operands());
    Value** window = call.windows.begin();
    for (auto [operand, axis, reads] : llvm::zip(operands, map.operandAxes, isRead)) {
      if (axis >= 0) operand = reads ? *window++ : uniformPart(call.b, operand, axis, given.count);
    }
    return Values{withAxisFirst(call.b, map.compute(call.b, operands, given, made), map.axis)};
  };
  return step;
}

}  // namespace ingot
