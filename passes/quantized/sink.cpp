// Puts each dequantize right before the arithmetic that uses it.

#include <cmath>

#include "compiler/ops/bitcast.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "passes/quantized/lowering.h"
#include "passes/rewrite/rewriter.h"

namespace ingot::quantized {
namespace {

Value* dequantize(Builder& b, Value* integers, const Scaled& form) {
  return b.create(ops::Dequantize, {integers, b.scalar(DType::F32, form.scale),
                                    b.scalar(integers->dtype(), static_cast<double>(form.zero))});
}

using Flips = llvm::DenseMap<const Value*, Value*>;

// Between signed and unsigned, with the zero point in the middle of the one or the other.
Value* flipped(Builder& b, Value* x, DType to, Flips& flips) {
  if (isByte(to)) return recenter(b, x, to);
  const Op* flip = x->producer(ops::Xor);
  const Op* before = flip && std::abs(flip->operand(1)->splat().value_or(0)) == 32768
                         ? flip->operand(0)->producer(ops::Bitcast)
                         : nullptr;
  if (before && before->operand(0)->dtype() == to) return before->operand(0);
  // A table sees that two values come from one tensor only if they share its flip.
  Value*& known = flips[x];
  return known ? known
               : known = elementwise(b, ops::Xor, bitcast(b, x, to),
                                     {to == DType::I16 ? -32768.0 : 32768.0});
}

// An unsigned quantize or dequantize as a signed one and a flip; those in between then cancel.
Value* makeSigned(Builder& b, const Op& op, Packing packing, Flips& flips) {
  const std::optional<Destination> form = destinationOf(op, packing);
  const DType given = op.operand(2)->dtype();
  if (!form || isSignedInt(given)) return nullptr;
  Value* scale = b.scalar(DType::F32, form->scale);
  Value* zero = b.scalar(form->rescale.dtype, static_cast<double>(form->rescale.zero));
  if (op.is(ops::Dequantize))
    return b.create(op.def(), {flipped(b, op.operand(0), zero->dtype(), flips), scale, zero});
  return flipped(b, b.create(op.def(), {op.operand(0), scale, zero}, op.attrs()), given, flips);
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

Value* sinkUniform(Builder& b, const Op& op, const Scaled& form, Packing packing) {
  const DType dtype = form.integers->dtype();
  if (op.is(ops::Relu))
    return dequantize(b, clamped(b, form.integers, {.low = form.zero, .high = highestOf(dtype)}),
                      form);
  if (movedOperands(op).empty()) return nullptr;
  Value* moved = onConverted(b, op, [&](Value* x) -> Value* {
    if (x->splat() == 0.0) {
      return b.constant(Tensor::filled({dtype, x->shape()}, static_cast<double>(form.zero)));
    }
    const std::optional<Scaled> source = scaledOf(x, packing);
    const bool same = source && source->integers->dtype() == dtype && source->scale == form.scale &&
                      source->zero == form.zero;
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

Value* sink(Builder& b, const Op& op, Packing packing, Flips& flips) {
  if (op.operands().empty() || op.resultCount() != 1) return nullptr;
  Value* first = op.operand(0);
  if (op.is(ops::Quantize) || op.is(ops::Dequantize)) return makeSigned(b, op, packing, flips);
  if (op.is(ops::Lookup) && first->producer(ops::Lookup)) {
    return lookup(b, first, *op.operand(1)->constant());
  }
  if (first->dtype() == DType::U8) return sinkRecentering(b, op);
  if (const std::optional<Scaled> form = scaledOf(first, packing))
    return sinkUniform(b, op, *form, packing);
  const Op* dequantize = first->producer(ops::Dequantize);
  return dequantize ? sinkGeneral(b, op, *dequantize) : nullptr;
}

}  // namespace

void sinkDequantizes(Graph& graph, Packing packing) {
  Flips flips;
  for (Op& op : graph.ops()) {
    Builder b(op);
    if (Value* replacement = sink(b, op, packing, flips))
      op.result()->replaceAllUsesWith(replacement);
  }
  graph.eraseDeadCode();
}

}  // namespace ingot::quantized
