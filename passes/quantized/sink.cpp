// Puts each dequantize right before the arithmetic that uses it.

#include <cmath>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "passes/quantized/lowering.h"
#include "passes/rewrite/rewriter.h"

namespace ingot::quantized {
namespace {

Value* dequantize(Builder& b, Value* integers, const Source& form) {
  return b.create(ops::Dequantize, {integers, b.scalar(DType::F32, form.scale),
                                    b.scalar(DType::I8, static_cast<double>(form.zero))});
}

// A u8 quantize or dequantize as an i8 one and a recentering; those in between then cancel.
Value* makeSigned(Builder& b, const Op& op) {
  const std::optional<Destination> form = destinationOf(op);
  if (!form || op.operand(2)->dtype() != DType::U8) return nullptr;
  Value* scale = b.scalar(DType::F32, form->scale);
  Value* zero = b.scalar(DType::I8, static_cast<double>(form->rescale.zero));
  if (op.is(ops::Dequantize)) {
    return b.create(op.def(), {recenter(b, op.operand(0), DType::I8), scale, zero});
  }
  return recenter(b, b.create(op.def(), {op.operand(0), scale, zero}, op.attrs()), DType::U8);
}

// The operands that a movement, a concat or a pad takes elements from; none for other ops.
ArrayRef<Value*> movedOperands(const Op& op) {
  if (movesElements(op)) return op.operands().take_front();
  return op.is(ops::Concat) || op.is(ops::Pad) ? op.operands() : ArrayRef<Value*>();
}

// `op` on what `convert` makes of each operand that it moves; null if one has no such form.
Value* onConverted(Builder& b, const Op& op, llvm::function_ref<Value*(Value*)> convert) {
  Values operands(op.operands());
  for (size_t i = 0; i < movedOperands(op).size(); ++i) {
    operands[i] = convert(operands[i]);
    if (!operands[i]) return nullptr;
  }
  return b.create(op.def(), operands, op.attrs());
}

Value* sinkRecentering(Builder& b, const Op& op) {
  const auto isRecentered = [](const Value* x) {
    return x->dtype() == DType::U8 && x->producer() && isRecentering(*x->producer());
  };
  if (op.is(ops::Clip) && isRecentered(op.operand(0)) && op.operand(1)->splat() &&
      op.operand(2)->splat()) {
    const int64_t low = std::lround(*op.operand(1)->splat());
    const int64_t high = std::lround(*op.operand(2)->splat());
    const auto clip = [&](int64_t x) { return std::min(std::max(x, low), high); };
    if (op.result()->shape() != op.operand(0)->shape()) return nullptr;
    return lookup(b, op.operand(0), tableOf(DType::U8, DType::U8, clip));
  }
  if (llvm::none_of(movedOperands(op), isRecentered)) return nullptr;
  Value* moved = onConverted(b, op, [&](Value* x) {
    return isRecentered(x) || x->constant() ? recenter(b, x, DType::I8) : nullptr;
  });
  return moved ? recenter(b, moved, DType::U8) : nullptr;
}

Value* sinkUniform(Builder& b, const Op& op, const Source& form) {
  if (op.is(ops::Relu)) {
    const auto relu = [&](int64_t x) { return std::max(x, form.zero); };
    return dequantize(b, lookup(b, form.integers, tableOf(DType::I8, DType::I8, relu)), form);
  }
  if (movedOperands(op).empty()) return nullptr;
  Value* moved = onConverted(b, op, [&](Value* x) -> Value* {
    if (x->splat() == 0.0) {
      return b.constant(Tensor::filled({DType::I8, x->shape()}, static_cast<double>(form.zero)));
    }
    const std::optional<Source> source = sourceOf(x);
    const bool same = source && source->scale == form.scale && source->zero == form.zero;
    return same ? source->integers : nullptr;
  });
  return moved ? dequantize(b, moved, form) : nullptr;
}

// The scale or zero point that goes with the integers once `op` has moved them; null if none does.
Value* movedParameter(Builder& b, const Op& op, Value* parameter) {
  if (parameter->elements() == 1) return reshape(b, parameter, {});
  if (op.is(ops::Transpose)) return rebuildOn(b, op, parameter);
  if (op.is(ops::Gather)) {
    return parameter->dim(op.get(attr::axis)) == 1 ? parameter : rebuildOn(b, op, parameter);
  }
  if (op.is(ops::Slice)) {
    Shape starts = op.get(attr::starts), sizes = op.get(attr::sizes);
    Ints steps = stepsOf(op);
    for (int64_t i = 0; i < parameter->rank(); ++i) {
      if (parameter->dim(i) == 1) starts[i] = 0, sizes[i] = steps[i] = 1;
    }
    return slice(b, parameter, starts, sizes, steps);
  }
  const int64_t axis =
      llvm::find(parameter->shape(), parameter->elements()) - parameter->shape().begin();
  if (axis == parameter->rank()) return nullptr;
  const auto after = axisAfterReshape(op.operand(0)->shape(), axis, op.result()->shape());
  if (!after) return nullptr;
  Shape shape(op.result()->rank(), 1);
  shape[*after] = parameter->elements();
  return reshape(b, parameter, shape);
}

// Any dequantize, such as a weight's with a scale for each channel.
Value* sinkGeneral(Builder& b, const Op& op, const Op& dequantize) {
  if (!op.is(ops::Transpose) && !op.is(ops::Reshape) && !op.is(ops::Slice) && !op.is(ops::Gather)) {
    return nullptr;
  }
  Value* scale = movedParameter(b, op, dequantize.operand(1));
  Value* zero = movedParameter(b, op, dequantize.operand(2));
  if (!scale || !zero) return nullptr;
  return b.create(ops::Dequantize, {rebuildOn(b, op, dequantize.operand(0)), scale, zero});
}

// A quantize of what was dequantized from 16 bits in the same form. For bytes a table finds that.
Value* integersRestoredBy(const Op& quantize) {
  const Op* before = quantize.operand(0)->producer(ops::Dequantize);
  const auto isSame = [&](size_t i) {
    return quantize.operand(i)->splat() &&
           quantize.operand(i)->splat() == before->operand(i)->splat();
  };
  if (!before || before->operand(0)->type() != quantize.result()->type() || !isSame(1) ||
      !isSame(2))
    return nullptr;
  const double scale = *quantize.operand(1)->splat();
  return bitsOf(quantize.result()->dtype()) == 16 && scale > 1e-30 && scale < 1e30
             ? before->operand(0)
             : nullptr;
}

Value* sink(Builder& b, const Op& op, Packing packing) {
  if (op.operands().empty() || op.resultCount() != 1) return nullptr;
  Value* first = op.operand(0);
  if (op.is(ops::Quantize) && kSincePacking2.contains(packing)) {
    if (Value* same = integersRestoredBy(op)) return same;
  }
  if (op.is(ops::Quantize) || op.is(ops::Dequantize)) return makeSigned(b, op);
  if (op.is(ops::Lookup) && first->producer(ops::Lookup)) {
    return lookup(b, first, *op.operand(1)->constant());
  }
  if (first->dtype() == DType::U8) return sinkRecentering(b, op);
  if (const std::optional<Source> form = sourceOf(first)) return sinkUniform(b, op, *form);
  const Op* dequantize = first->producer(ops::Dequantize);
  return dequantize ? sinkGeneral(b, op, *dequantize) : nullptr;
}

}  // namespace

void sinkDequantizes(Graph& graph, Packing packing) {
  for (Op& op : graph.ops()) {
    Builder b(op);
    if (Value* replacement = sink(b, op, packing)) op.result()->replaceAllUsesWith(replacement);
  }
  graph.eraseDeadCode();
}

}  // namespace ingot::quantized
