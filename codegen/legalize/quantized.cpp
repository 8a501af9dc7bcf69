// Spells out the quantized ops that have no kernel in the form they have.

#include "compiler/ops/quantized.h"

#include "codegen/layer/forms.h"
#include "codegen/legalize/rules.h"
#include "compiler/arithmetic/formulas.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

using Formula = llvm::function_ref<Value*(Builder&, ArrayRef<Value*>)>;

// One elementwise layer. Nothing in it is folded, so weights stay as small as they are.
Value* fusedFormula(Builder& b, ArrayRef<Value*> operands, Formula formula) {
  auto region = std::make_unique<Graph>();
  Builder inside(*region);
  inside.origins = b.origins;
  inside.folds = false;
  Values outer, inner;
  for (Value* operand : operands) {
    if (!operand->constant()) outer.push_back(operand);
    inner.push_back(operand->constant() ? inside.constant(*operand->constant(), operand->name())
                                        : region->addInput(operand->type()));
  }
  region->setOutputs(formula(inside, inner));
  Regions regions;
  regions.push_back(std::move(region));
  return b.createAll(ops::Fused, outer, {}, std::move(regions))[0];
}

Value* withNumber(Builder& b, const OpDef& def, Value* x, int64_t number) {
  return b.create(def, {x, b.constant(Tensor::fromInts({x->dtype(), {}}, number))});
}

Value* clamped(Builder& b, Value* x, int64_t low, int64_t high, DType to) {
  return cast(
      b, elementwise(b, ops::Clip, x, {static_cast<double>(low), static_cast<double>(high)}), to);
}

Value* rescaled(Builder& b, Value* sums, Value* multiplier, const Rescale& r) {
  Value* y = cast(b, withNumber(b, ops::Mul, sums, int64_t{1} << r.shift), DType::I64);
  y = withNumber(b, ops::Add, b.create(ops::Mul, {y, multiplier}), (2 * r.zero + 1) << 31);
  return clamped(b, withNumber(b, ops::ShiftRight, y, 32), r.low, r.high, r.dtype);
}

Value* lowerQuantize(Builder& b, const Op& op) {
  const DType to = op.result()->dtype();
  if (to == DType::U8 && op.operand(1)->elements() == 1 && op.operand(2)->elements() == 1) {
    Value* zero = recenter(b, op.operand(2), DType::I8);
    return recenter(b, b.create(ops::Quantize, {op.operand(0), op.operand(1), zero}, op.attrs()),
                    to);
  }
  return fusedFormula(
      b, {op.operand(0), op.operand(1), cast(b, op.operand(2), DType::F32)},
      [&](Builder& in, ArrayRef<Value*> x) {
        const Expr exact = Expr(in, x[0]).apply(ops::Div, x[1]);
        Value* steps =
            Quantizing::of(op).tiesAway ? quantized::roundedAway(exact) : exact.apply(ops::Round);
        return clamped(in, in.create(ops::Add, {steps, x[2]}), lowestOf(to), highestOf(to), to);
      });
}

// Whether `user` takes `value` as weights that its kernel packs, and as nothing else.
bool packs(const Op& user, const Value* value) {
  const Layer layer(user);
  return (layer.is(ops::Conv) || (layer.is(ops::MatMul) && value->rank() == 2)) &&
         layer.input(1) == value && llvm::count(user.operands(), value) == 1;
}

Value* lowerDequantize(Builder& b, const Op& op, bool storesScales) {
  // encode-weights turns these back into bytes.
  const Tensor* integers = op.operand(0)->constant();
  if (integers && integers->dtype() == DType::I8 && op.operand(1)->splat() == 1.0 &&
      op.operand(2)->splat() == 0.0 && llvm::all_of(op.result()->users(), [&](const Op* user) {
        return packs(*user, op.result());
      })) {
    return b.constant(Tensor::fromDoubles(op.result()->type(), integers->doubles()),
                      op.operand(0)->name());
  }
  const bool centered = !storesScales && op.operand(2)->splat() == 0.0;
  Values operands{op.operand(0), op.operand(1)};
  if (!centered) operands.push_back(cast(b, op.operand(2), DType::F32));
  return fusedFormula(b, operands, [&](Builder& in, ArrayRef<Value*> x) {
    Value* steps = cast(in, x[0], DType::F32);
    return in.create(ops::Mul, {centered ? steps : in.create(ops::Sub, {steps, x[2]}), x[1]});
  });
}

Value* lowerRequantize(Builder& b, const Op& op) {
  Shape shape(op.result()->rank(), 1);
  shape[op.get(attr::axis)] = op.operand(1)->dim(0);
  if (const Rescale r = Rescale::of(op); r.rounding != Rounding::Plain) {
    const auto column = [&](int64_t i) {
      return reshape(b, sliceAxis(b, op.operand(1), 1, i, 1), shape);
    };
    return fusedFormula(
        b, {op.operand(0), column(0), column(1)}, [&](Builder& in, ArrayRef<Value*> x) -> Value* {
          in.folds = true;  // What it works out from the shifts has their shape.
          return quantized::narrowed(
              quantized::multiplied({in, x[0]}, {in, x[1]}, {in, x[2]}, r.rounding), r, r.dtype);
        });
  }
  Value* multipliers = cast(b, reshape(b, op.operand(1), shape), DType::I64);
  return fusedFormula(b, {op.operand(0), multipliers}, [&](Builder& in, ArrayRef<Value*> x) {
    return rescaled(in, x[0], x[1], Rescale::of(op));
  });
}

// The kernel then reads a repeated operand through a view, or from a copy.
Value* lowerPair(Builder& b, const Op& op) {
  b.folds = false;
  Value* first = broadcast(b, op.operand(0), op.result()->shape());
  return b.create(op.def(), {first, broadcast(b, op.operand(1), op.result()->shape())}, op.attrs());
}

Value* bringResizedAxesTogether(Builder& b, const Op& op) {
  const int64_t first = op.get(attr::first), second = op.get(attr::second);
  if (std::abs(first - second) == 1) return nullptr;
  Ints perm = iota(op.result()->rank());
  std::stable_partition(perm.begin(), perm.end(),
                        [&](int64_t a) { return a == first || a == second; });
  Values operands(op.operands());
  operands[0] = transpose(b, operands[0], perm);
  Attrs attrs = op.attrs();
  attrs.set(attr::first, int64_t{first > second});
  attrs.set(attr::second, int64_t{second > first});
  return transpose(b, b.create(op.def(), operands, attrs), inversePerm(perm));
}

Value* lowerUnsignedPool(Builder& b, const Op& op) {
  return recenter(b, b.create(ops::Pool, recenter(b, op.operand(0), DType::I8), op.attrs()),
                  DType::U8);
}

Value* lowerWithoutKernel(Builder& b, const Op& op, bool storesScales) {
  if (op.is(ops::Quantize)) return lowerQuantize(b, op);
  if (op.is(ops::Dequantize)) return lowerDequantize(b, op, storesScales);
  return op.is(ops::Requantize) ? lowerRequantize(b, op) : lowerPair(b, op);
}

}  // namespace

Values lowerQuantizedOps(Builder& b, Op& op, const PassContext& context) {
  Value* result = nullptr;
  if (op.is(ops::ScaledResize)) {
    result = bringResizedAxesTogether(b, op);
  } else if (op.is(ops::Pool) && op.result()->dtype() == DType::U8) {
    result = lowerUnsignedPool(b, op);
  } else if (op.is(ops::Quantize) && op.result()->dtype() == DType::I16 &&
             !kSincePacking2.contains(context.packing)) {
    result = lowerQuantize(b, op);
  } else if (op.isOneOf(quantizedOps()) && !hasKernelForm(Layer(op), context.target)) {
    result = lowerWithoutKernel(b, op, context.storesScales);
  }
  return result ? Values{result} : Values{};
}

}  // namespace ingot
