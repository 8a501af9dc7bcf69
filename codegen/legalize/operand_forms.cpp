// Brings computing ops into the forms that their kernels take.
#include "codegen/layer/forms.h"
#include "codegen/layer/strides.h"
#include "codegen/legalize/rules.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

bool isEmpty(const Value* value) { return value->elements() == 0; }

Value* emptyLike(Builder& b, const Value* value) {
  return b.constant(Tensor::filled(value->type(), 0));
}

Value* withFirstOperand(Builder& b, const Op& op, Value* first, Attrs attrs) {
  Values operands(op.operands());
  operands[0] = first;
  return b.create(op.def(), operands, std::move(attrs));
}

}  // namespace

// Room around an empty tensor may hold anything, so only its first element is written.
Values lowerEmptyRoom(Builder& b, Op& op, const PassContext&) {
  const bool isRoom = op.is(ops::Enlarge) && op.operands().size() == 1;
  if (!isRoom || !isEmpty(op.operand(0)) || isEmpty(op.result())) return {};
  const Value* room = op.result();
  Shape corner = room->shape();
  for (Extent& size : corner) size = smaller(size, 1);
  return {enlarge(b, broadcast(b, b.scalar(room->dtype(), 0), corner), room->shape())};
}

// No kernel sees an empty tensor.
Values lowerEmpty(Builder& b, Op& op, const PassContext&) {
  Values values;
  if (llvm::all_of(op.results(), isEmpty)) {
    for (const Value* result : op.results()) values.push_back(emptyLike(b, result));
    return values;
  }
  if (llvm::none_of(op.operands(), isEmpty)) return {};
  if (op.is(ops::Fused)) return inlineGraph(op.region(), op.operands(), op.graph(), &op);
  if (op.is(ops::Concat)) {
    llvm::copy_if(op.operands(), std::back_inserter(values), std::not_fn(isEmpty));
    return {concat(b, values, op.get(attr::axis))};
  }
  if (op.is(ops::Pad)) return {broadcast(b, op.operand(1), op.result()->shape())};
  const auto isKnown = [](const Value* value) { return value->constant() || isEmpty(value); };
  if (!op.regions().empty() || !llvm::all_of(op.operands(), isKnown)) return {};
  Tensors operands;
  for (const Value* operand : op.operands()) {
    operands.push_back(*(isEmpty(operand) ? emptyLike(b, operand) : operand)->constant());
  }
  for (Tensor& result : evaluate(op, operands)) values.push_back(b.constant(std::move(result)));
  return values;
}

Values lowerFused(Builder&, Op& op, const PassContext& context) {
  if (!op.is(ops::Fused)) return {};
  // The other rules know no prologues, which are fused last.
  const Layer layer(op);
  if (!layer.prologue && hasKernelForm(layer, context.target)) return {};
  return inlineGraph(op.region(), op.operands(), op.graph(), &op);
}

Values lowerChannelsFirst(Builder& b, Op& op, const PassContext&) {
  if ((!op.is(ops::Conv) && !op.is(ops::Pool)) || op.get(attr::channelsLast)) return {};
  const Ints perm = channelsLastPerm(op.result()->rank());
  Attrs attrs = op.attrs();
  attrs.set(attr::channelsLast, 1);
  Value* result = withFirstOperand(b, op, transpose(b, op.operand(0), perm), attrs);
  return {transpose(b, result, inversePerm(perm))};
}

// A quantize that reads an input's planes itself can run by rows, which a transpose cannot.
Values lowerQuantizedPlanes(Builder& b, Op& op, const PassContext& context) {
  const Op* quantize = op.is(ops::Transpose) ? op.operand(0)->producer(ops::Quantize) : nullptr;
  if (!quantize || !op.operand(0)->soleUser() || quantize->operand(0)->producer() ||
      !isPlainQuantize(Layer(*quantize)) || op.result()->rank() < 3 || op.result()->dim(0) != 1 ||
      op.get(attr::perm) != channelsLastPerm(op.result()->rank()) ||
      !kSincePacking2.contains(context.packing) ||
      op.result()->type().bytes() <= context.spareBytes)
    return {};
  return {withFirstOperand(b, *quantize, transpose(b, quantize->operand(0), op.get(attr::perm)),
                           quantize->attrs())};
}

// Its kernel takes f32 with the channels last.
Values lowerGroupNorm(Builder& b, Op& op, const PassContext& context) {
  if (!op.is(ops::GroupNorm) || hasKernelForm(Layer(op), context.target)) return {};
  const auto [shape, axes] = Grouping::of(op);
  const Attrs attrs{{"kind", "layer"}, {"axes", axes}, {"epsilon", op.get(attr::epsilon)}};
  return {reshape(b, b.create(ops::Norm, reshape(b, op.operand(0), shape), attrs),
                  op.result()->shape())};
}

// A reduction goes over one run of neighbouring axes at a time; a norm's axes are brought together.
Values lowerScatteredAxes(Builder& b, Op& op, const PassContext&) {
  if (!op.is(ops::Reduce) && !op.is(ops::Norm)) return {};
  Value* x = op.operand(0);
  Ints axes = op.get(attr::axes);
  if (splitAround(x->shape(), axes)) return {};
  llvm::sort(axes);
  if (op.is(ops::Reduce)) {
    size_t count = 1;
    while (splitAround(x->shape(), ArrayRef(axes).take_front(count + 1))) ++count;
    const StringRef kind = op.get(attr::kind);
    x = reduce(b, x, kind, ArrayRef(axes).take_front(count));
    return {reduce(b, x, kind, ArrayRef(axes).drop_front(count))};
  }
  Ints perm = iota(x->rank());
  std::stable_partition(perm.begin(), perm.end(),
                        [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
  Attrs attrs = op.attrs();
  attrs.set(attr::axes, Ints(ArrayRef(iota(x->rank())).take_back(axes.size())));
  return {transpose(b, withFirstOperand(b, op, transpose(b, x, perm), attrs), inversePerm(perm))};
}

// Only f32 has a kernel that divides. Integers are summed in 64 bits, as the reference does.
Values lowerMean(Builder& b, Op& op, const PassContext&) {
  if (!op.is(ops::Reduce) || op.get(attr::kind) != "mean") return {};
  const DType dtype = op.result()->dtype();
  if (isFloat(dtype) && dtype != DType::F64) return {};
  Value* x = bitsOf(dtype) == 64 ? op.operand(0) : cast(b, op.operand(0), DType::I64);
  Value* sum = reduce(b, x, "sum", op.get(attr::axes));
  const int64_t count = x->elements() / sum->elements();
  return {cast(b, elementwise(b, ops::Div, sum, {static_cast<double>(count)}), dtype)};
}

}  // namespace ingot
