// Layers of a rank or an element type that no kernel takes, in terms of those that one does.
#include <cmath>

#include "codegen/layer/forms.h"
#include "codegen/legalize/rules.h"
#include "compiler/ir/work.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ordering.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

bool lacksKernel(const Op& op, const PassContext& context) {
  return !hasKernelForm(Layer(op), context.target);
}

Value* plusBiasOf(Builder& b, const Op& op, Value* y) {
  return op.operands().size() < 3 ? y : biasAdd(b, y, op.operand(2), y->rank() - 1);
}

// For each output position and tap of one spatial axis, the position that it reads in the padded
// input: [outputs, taps].
Value* tapPositions(Builder& b, const Op& op, const Window& window, int64_t i) {
  const Shape shape = {op.result()->dim(i + 1), window.taps[i]};
  require(shape[0] * shape[1] <= kMaxTableElements, "its windows need a table of more than ",
          withCommas(kMaxTableElements), " elements");
  return b.constant(Tensor::fromInts(
      {DType::I32, shape}, stridedOffsets(shape, {window.strides[i], window.dilations[i]})));
}

Value* padAxis(Builder& b, Value* x, int64_t axis, int64_t before, int64_t after, double value) {
  Ints befores(x->rank(), 0), afters(x->rank(), 0);
  befores[axis] = before;
  afters[axis] = after;
  return pad(b, x, befores, afters, b.scalar(x->dtype(), value));
}

Value* padSpatial(Builder& b, Value* x, const Window& window, int64_t i, double value) {
  return padAxis(b, x, i + 1, window.pads[i], window.pads[i + window.rank()], value);
}

double padValueOf(const Op& conv) { return static_cast<double>(conv.get(attr::padValue)); }

// The sum, over the taps of the first spatial axis, of convolutions along the others.
Value* convBySlices(Builder& b, const Op& op) {
  const Window whole = Window::of(op);
  Window rest = whole;
  rest.pads.erase(rest.pads.begin() + whole.rank());
  for (Ints* list : {&rest.taps, &rest.strides, &rest.dilations, &rest.pads})
    list->erase(list->begin());
  Value* x = padSpatial(b, op.operand(0), whole, 0, padValueOf(op));
  Value* weights = op.operand(1);
  const int64_t depth = op.result()->dim(1);
  Shape images(x->shape().dropFront()), filters = weights->shape();
  images[0] = x->dim(0) * depth;
  filters.erase(filters.begin() + 2);
  Attrs attrs = rest.attrs();
  for (const auto key : {attr::groups, attr::padValue}) {
    if (op.has(key)) attrs.set(key, op.get(key));
  }
  Value* sum = nullptr;
  for (int64_t tap = 0; tap < whole.taps[0]; ++tap) {
    Value* planes = sliceAxis(b, x, 1, tap * whole.dilations[0], depth, whole.strides[0]);
    Value* filter = reshape(b, sliceAxis(b, weights, 2, tap, 1), filters);
    Value* y = b.create(ops::Conv, {reshape(b, planes, images), filter}, attrs);
    sum = sum ? elementwise(b, ops::Add, {sum, y}) : y;
  }
  return reshape(b, sum, op.result()->shape());
}

// Every window as a row of a matrix.
Value* convByColumns(Builder& b, const Op& op) {
  const Window window = Window::of(op);
  const int64_t rank = window.rank(), groups = op.get(attr::groups);
  Value *x = op.operand(0), *weights = op.operand(1);
  for (int64_t i = rank - 1; i >= 0; --i) {
    x = gather(b, padSpatial(b, x, window, i, padValueOf(op)), tapPositions(b, op, window, i),
               i + 1);
  }
  Shape split = x->shape();
  split.back() = groups;
  split.push_back(weights->dim(1));
  Ints perm = {2 * rank + 1, 0};
  for (int64_t i = 0; i < rank; ++i) perm.push_back(2 * i + 1);
  perm.push_back(2 * rank + 2);
  for (int64_t i = 0; i < rank; ++i) perm.push_back(2 * i + 2);
  const int64_t channels = weights->dim(0), depth = weights->elements() / channels;
  Value* rows = reshape(b, transpose(b, reshape(b, x, split), perm),
                        {groups, op.result()->elements() / channels, depth});
  Value* columns = transpose(b, reshape(b, weights, {groups, channels / groups, depth}), {0, 2, 1});
  return reshape(b, transpose(b, matmul(b, rows, columns), {1, 0, 2}), op.result()->shape());
}

// Pools one spatial axis, with a 1-D pool where floats can hold the elements.
Value* poolAxis(Builder& b, const Op& op, Value* x, int64_t i) {
  const Window whole = Window::of(op);
  const auto ends = [&](const Ints& all) { return Ints{all[i], all[i + whole.rank()]}; };
  const Window window{
      {whole.taps[i]}, {whole.strides[i]}, {whole.dilations[i]}, ends(whole.pads), true};
  const Ints counted = ends(countedPadsOf(op));
  const StringRef kind = op.get(attr::kind);
  const ArrayRef<int64_t> shape = x->shape();
  Shape result(shape);
  result[i + 1] = op.result()->dim(i + 1);
  x = reshape(b, x,
              {product(shape.take_front(i + 1)), shape[i + 1], product(shape.drop_front(i + 2))});
  if (x->dtype() == DType::F32) return reshape(b, pool(b, x, kind, window, counted), result);
  Value* positions = tapPositions(b, op, whole, i);
  const bool isMax = kind == "max";
  Value* y = reduce(b, gather(b, padSpatial(b, x, window, 0, isMax ? -INFINITY : 0), positions, 1),
                    isMax ? "max" : "sum", {2});
  if (isMax) return reshape(b, y, result);
  Value* ones =
      b.constant(Tensor::filled({x->dtype(), {1, x->dim(1) + counted[0] + counted[1], 1}}, 1));
  ones = padAxis(b, ones, 1, window.pads[0] - counted[0], window.pads[1] - counted[1], 0);
  return reshape(
      b, elementwise(b, ops::Div, {y, reduce(b, gather(b, ones, positions, 1), "sum", {2})}),
      result);
}

Value* plainSoftmax(Builder& b, const Op& op) {
  const int64_t axis = op.get(attr::axis);
  Value* x = elementwise(b, ops::Sub, {op.operand(0), reduce(b, op.operand(0), "max", axis)});
  Value* powers = b.create(ops::Exp, x);
  Value* sum = reduce(b, powers, "sum", axis);
  return op.get(attr::log) ? elementwise(b, ops::Sub, {x, b.create(ops::Log, sum)})
                           : elementwise(b, ops::Div, {powers, sum});
}

Value* plainNorm(Builder& b, const Op& op) {
  const StringRef kind = op.get(attr::kind);
  const Ints& axes = op.get(attr::axes);
  const double epsilon = op.get(attr::epsilon);
  Value* x = op.operand(0);
  if (kind == "layer") x = elementwise(b, ops::Sub, {x, reduce(b, x, "mean", axes)});
  Value* squares = reduce(b, elementwise(b, ops::Mul, {x, x}), kind == "l2" ? "sum" : "mean", axes);
  Value* size = kind == "l2" ? elementwise(b, ops::Max, b.create(ops::Sqrt, squares), {epsilon})
                             : b.create(ops::Sqrt, elementwise(b, ops::Add, squares, {epsilon}));
  return elementwise(b, ops::Div, {x, size});
}

Value* plainResize(Builder& b, const Op& op) {
  const int64_t axis = op.get(attr::axis);
  Value* taps = gather(b, op.operand(0), op.operand(1), axis);
  Shape spread = op.operand(2)->shape();
  spread.append(taps->rank() - axis - 2, 1);
  Value* terms =
      elementwise(b, ops::Mul, {taps, reshape(b, cast(b, op.operand(2), taps->dtype()), spread)});
  return reshape(b, reduce(b, terms, "sum", axis + 1), op.result()->shape());
}

}  // namespace

Values decomposeWindow(Builder& b, Op& op, const PassContext& context) {
  if ((!op.is(ops::Conv) && !op.is(ops::Pool)) || !lacksKernel(op, context)) return {};
  Value* x = op.operand(0);
  const DType dtype = op.result()->dtype();
  const int64_t rank = x->rank() - 2;
  if (dtype == DType::F32 && rank <= (op.is(ops::Conv) ? 2 : 1)) return {};
  if (op.is(ops::Conv))
    return {plusBiasOf(b, op, rank > 2 ? convBySlices(b, op) : convByColumns(b, op))};
  if (op.get(attr::kind) == "max" && bitsOf(dtype) <= 16) x = cast(b, x, DType::F32);
  if (isInt(x->dtype()) && op.get(attr::kind) != "max") return {};
  const Window window = Window::of(op);
  for (int64_t i = 0; i < rank; ++i) {
    const bool keepsAxis =
        window.taps[i] == 1 && window.strides[i] == 1 && x->dim(i + 1) == op.result()->dim(i + 1);
    if (!keepsAxis) x = poolAxis(b, op, x, i);
  }
  return {cast(b, x, dtype)};
}

// The plain kernel takes one element type, and repeats no matrix.
Values decomposeProduct(Builder& b, Op& op, const PassContext& context) {
  if (!op.is(ops::MatMul) || op.result()->dtype() == DType::F32 || !lacksKernel(op, context))
    return {};
  Values operands;
  for (Value* operand : op.operands().take_front(2)) {
    Shape shape = op.result()->shape();
    std::copy_n(operand->shape().rbegin(), 2, shape.rbegin());
    operand = cast(b, operand, op.result()->dtype());
    operands.push_back(op.operand(1)->rank() == 2 ? operand : broadcast(b, operand, shape));
  }
  if (ArrayRef(operands) == op.operands()) return {};
  return {plusBiasOf(b, op, b.create(ops::MatMul, operands))};
}

Values lowerDoubles(Builder& b, Op& op, const PassContext&) {
  if (op.result()->dtype() != DType::F64) return {};
  if (op.is(ops::Softmax)) return {plainSoftmax(b, op)};
  if (op.is(ops::Norm)) return {plainNorm(b, op)};
  return op.is(ops::Resize) ? Values{plainResize(b, op)} : Values();
}

Values lowerOpenSweep(Builder& b, Op& op, const PassContext&) {
  if ((!op.is(ops::Softmax) && !op.is(ops::Norm)) || !combinesOpenAxis(op)) return {};
  return {op.is(ops::Norm) ? plainNorm(b, op) : plainSoftmax(b, op)};
}

// A layer whose result has elements although its input has none: sums of nothing.
Values lowerEmptyInput(Builder& b, Op& op, const PassContext&) {
  const auto isEmpty = [](const Value* value) { return value->elements() == 0; };
  if (op.is(ops::Scatter) && isEmpty(op.operand(2))) return {op.operand(0)};
  if ((!op.is(ops::Conv) && !op.is(ops::MatMul)) || llvm::none_of(op.operands(), isEmpty))
    return {};
  return {plusBiasOf(b, op, broadcast(b, b.scalar(op.result()->dtype(), 0), op.result()->shape()))};
}

}  // namespace ingot
