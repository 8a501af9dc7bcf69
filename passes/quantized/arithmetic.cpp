// The integer forms of the ops that have no weights.

#include <cmath>

#include "compiler/arithmetic/formulas.h"
#include "compiler/arithmetic/layers.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"
#include "passes/quantized/lowering.h"
#include "passes/quantized/wide.h"

namespace ingot::quantized {
namespace {

// Builds one op's integer form; null where that could be more than a step off.
struct Lowering {
  Builder& b;
  const Op& op;
  const Destination& to;
  Packing packing;

  bool isTfLite() const { return to.how.arithmetic != Arithmetic::Onnx; }
  bool isWide() const {
    return to.rescale.dtype == DType::I16 || llvm::any_of(op.operands(), [&](const Value* real) {
             const std::optional<Scaled> x = scaledOf(real, packing);
             return x && x->integers->dtype() == DType::I16;
           });
  }

  // The rescale for sums of up to `reach` that are each worth `scale`.
  std::optional<Rescale> rescaleFor(double scale, double reach) const {
    Rescale rescale = to.rescale;
    rescale.fit(scale / to.scale);
    return std::ldexp(reach, rescale.shift) < 0x1p30 ? std::optional(rescale) : std::nullopt;
  }

  Value* add(const Scaled& first, const Scaled& second) const {
    const double a = first.scale / to.scale;
    const double c = second.scale / to.scale * (op.is(ops::Sub) ? -1 : 1);
    // Two products of 8 and 21 bits, and the zero point, fit in 31.
    int64_t shift = 21;
    while (std::ldexp(std::max(a, std::abs(c)), shift) > 0x1p21) --shift;
    // For i16, the operands keep 14 bits below the greater one's step.
    if (isWide() ? std::max(a, std::abs(c)) >= 0x1p11 : shift < 11) return nullptr;
    Value* other = second.integers;
    if (op.is(ops::BiasAdd)) {
      Shape shape(op.result()->rank(), 1);
      shape[op.get(attr::axis)] = other->elements();
      other = reshape(b, other, shape);
    }
    if (isTfLite() || isWide())
      return scaledSum(b, first, {other, second.scale, second.zero}, c < 0, to);
    const Ints by{std::llround(std::ldexp(a, shift)), std::llround(std::ldexp(c, shift))};
    const int64_t offset = (2 * to.rescale.zero + 1) * (int64_t{1} << (shift - 1)) -
                           by[0] * first.zero - by[1] * second.zero;
    const Rescale rescale{shift, 0, to.rescale.low, to.rescale.high};
    Attrs attrs{{"multipliers", by}, {"offset", offset}};
    // Scales such as 1 : 2 make many sums exact ties. Elsewhere they are too rare to pay for.
    const auto makesTies = [&](int64_t m) {
      return m % (1 << shift) && m % (1 << (shift - 8)) == 0;
    };
    if (kSincePacking2.contains(packing) && llvm::any_of(by, makesTies)) {
      attrs.set(attr::evenFrom, to.rescale.zero);
    }
    return b.create(ops::ScaledAdd, {first.integers, other}, rescale.with(attrs));
  }

  Value* multiply(const Scaled& first, const Scaled& second) const {
    const double scale = first.scale * second.scale;
    const std::optional<Rescale> rescale =
        rescaleFor(scale, isWide() ? reachOf(first) * reachOf(second) - 1 : 255 * 255);
    if (!rescale && isWide()) {
      const Expr product = centered(b, first).to(DType::I64) * centered(b, second).to(DType::I64);
      return rescaledByFormula(product, reachOf(first) * reachOf(second), scale, to);
    }
    if (!rescale) return nullptr;
    if (isTfLite()) return scaledProduct(b, first, second, to);
    return b.create(ops::ScaledMul, {first.integers, second.integers},
                    rescale->with({{"input_zeros", Ints{first.zero, second.zero}},
                                   {"multiplier", rescale->multiplierOf(scale / to.scale)}}));
  }

  Value* multiplyMatrices(const Scaled& first, const Scaled& second) const {
    const double scale = first.scale * second.scale;
    const double reach =
        reachOf(first) * reachOf(second) * static_cast<double>(first.integers->dim(-1));
    const std::optional<Rescale> rescale = rescaleFor(scale, reach);
    if (!rescale || second.integers->dtype() != DType::I8) {
      Value* left = centered(b, first).to(DType::I64);
      return rescaledByFormula(
          {b, b.create(ops::MatMul, {left, centered(b, second).to(DType::I64)})}, reach, scale, to);
    }
    Values operands;
    for (Value* x : {first.integers, second.integers}) {
      Shape shape = op.result()->shape().dropBack(2);
      shape.append(x->shape().takeBack(2));
      operands.push_back(broadcast(b, x, shape));
    }
    Attrs attrs{{"input_zeros", Ints{first.zero, second.zero}},
                {"multiplier", rescale->multiplierOf(scale / to.scale)}};
    if (!isTfLite()) return b.create(ops::ScaledMatMul, operands, rescale->with(attrs));
    return scaledMatMul(b, {operands[0], first.scale, first.zero},
                        {operands[1], second.scale, second.zero}, to);
  }

  Value* averagePool(const Scaled& x, Attrs attrs) const {
    const auto taps = static_cast<double>(product(attrs.get(attr::window)));
    const bool allCount = attrs.get(attr::pads, {}) == attrs.get(attr::countedPads, {});
    const auto rescale = rescaleFor(allCount ? x.scale / taps : x.scale,
                                    (x.integers->dtype() == DType::I8 ? 255 : reachOf(x)) * taps);
    // What a window counts would depend on the sizes.
    if (!rescale || (!allCount && !x.integers->shape().dropFront().isFixed())) return nullptr;
    if (isTfLite() && op.is(ops::Pool) && x.scale == to.scale && x.zero == to.rescale.zero &&
        !op.has(attr::countedPads))
      return b.create(ops::Pool, x.integers, averaging(attrs, 0, to.rescale));
    if (isTfLite() && !attrs.has(attr::pads)) {
      const bool sums = op.get(attr::kind) == "sum";
      const Multiplier by = multiplierOfMean({x.integers, sums ? x.scale / taps : x.scale},
                                             sums ? 1 : std::llround(taps), to);
      return b.create(ops::Pool, x.integers, summing(attrs, x, by, to.rescale));
    }
    attrs.set(attr::scale, x.scale / to.scale);
    if (x.zero != 0) attrs.set(attr::inputZero, x.zero);
    return b.create(ops::Pool, x.integers, rescale->with(attrs));
  }

  // A mean or a sum, as a pool whose window is all of the reduced axes.
  Value* reduce(Scaled x) const {
    const Shape window = permute(op.operand(0)->shape(), op.get(attr::axes));
    if (!window.isFixed()) return nullptr;
    if (op.get(attr::kind) == "sum") x.scale *= static_cast<double>(product(window));
    return reducedByPool(b, x.integers, op.get(attr::axes), [&](Value* laidOut, Attrs attrs) {
      return averagePool({laidOut, x.scale, x.zero}, std::move(attrs));
    });
  }

  Value* softmax(const Scaled& x) const {
    if (isTfLite() && !isWide() && to.scale == 0x1p-8 && to.rescale.zero == -128 &&
        x.scale > 0x1p-26)
      return scaledSoftmax(b, x, op.get(attr::axis), to.rescale);
    const double unit = std::round(std::ldexp(1 / to.scale, unitBitsOf(to.rescale.dtype)));
    if (unit < 1 || unit > UINT32_MAX) return nullptr;
    std::vector<int64_t> table;
    for (int step = x.integers->dtype() == DType::I8 ? 1 : 256; step > 0; step /= 256) {
      for (int i = 0; i < 256; ++i)
        table.push_back(std::llround(0x1p30 * std::exp(-i * step * x.scale)));
    }
    Value* exponentials =
        b.constant(Tensor::fromInts({DType::I32, {std::ssize(table)}}, table), "exponentials");
    return b.create(
        ops::ScaledSoftmax, {x.integers, exponentials},
        to.rescale.with({{"axis", op.get(attr::axis)}, {"unit", static_cast<int64_t>(unit)}}));
  }
};

// One axis of a resize in fixed point.
struct FixedAxis {
  int64_t axis;
  Shape shape;
  std::vector<int64_t> indices, weights;
  double gain = 0, error = 0;  // Of the worst position, for inputs of magnitude 1.

  static FixedAxis of(const Op& resize, int bits) {
    FixedAxis fixed{resize.get(attr::axis), resize.operand(1)->shape(),
                    resize.operand(1)->constant()->ints()};
    const std::vector<double> reals = resize.operand(2)->constant()->doubles();
    for (size_t first = 0; first < reals.size(); first += fixed.shape[1]) {
      // Rounding the running total keeps each position's weights summing to what they should.
      double total = 0, gain = 0, error = 0;
      for (const double real : ArrayRef(reals).slice(first, fixed.shape[1])) {
        const int64_t before = std::llround(std::ldexp(total, bits));
        fixed.weights.push_back(std::llround(std::ldexp(total += real, bits)) - before);
        gain += std::abs(std::ldexp(fixed.weights.back(), -bits));
        error += std::abs(std::ldexp(fixed.weights.back(), -bits) - real);
      }
      fixed.gain = std::max(fixed.gain, gain);
      fixed.error = std::max(fixed.error, error);
    }
    return fixed;
  }

  static FixedAxis identity(int64_t axis, int64_t size) {
    const Ints positions = iota(size);
    return {
        axis, {size, 1}, {positions.begin(), positions.end()}, std::vector<int64_t>(size, 1), 1};
  }
};

Value* lowerResize(const Lowering& lowering, const Op* inner, const Scaled& x) {
  const Op& op = lowering.op;
  Builder& b = lowering.b;
  const auto isModest = [](const Op* resize) {
    return !resize || llvm::all_of(resize->operand(2)->constant()->doubles(),
                                   [](double weight) { return std::abs(weight) <= 256; });
  };
  if (!isModest(&op) || !isModest(inner)) return nullptr;
  if (x.integers->dtype() == DType::I16 || lowering.to.rescale.dtype == DType::I16)
    return resizedByFormula(
        b, x, inner ? SmallVector<const Op*>{inner, &op} : SmallVector<const Op*>{&op},
        lowering.to);
  const int bits = inner ? 11 : 22;
  const FixedAxis second = FixedAxis::of(op, bits);
  const int64_t spare = second.axis == 0 ? 1 : second.axis - 1;
  const FixedAxis first =
      inner ? FixedAxis::of(*inner, bits) : FixedAxis::identity(spare, x.integers->dim(spare));
  const double reach = 255 * 0x1p22 * first.gain * second.gain;
  const double error = 255 * (first.error * second.gain + second.error * first.gain);
  const double scale = std::ldexp(x.scale, kResizeShift - 22);
  const auto rescale = lowering.rescaleFor(scale, std::ldexp(reach, -kResizeShift));
  if (!rescale || reach >= 0x1p31 || error * x.scale / lowering.to.scale > 0.75) return nullptr;
  Values operands{x.integers};
  for (const FixedAxis* fixed : {&first, &second}) {
    operands.push_back(b.constant(Tensor::fromInts({DType::I32, fixed->shape}, fixed->indices)));
    operands.push_back(b.constant(Tensor::fromInts({DType::I32, fixed->shape}, fixed->weights)));
  }
  const int64_t multiplier = rescale->multiplierOf(scale / lowering.to.scale);
  return b.create(ops::ScaledResize, operands,
                  rescale->with({{"first", first.axis},
                                 {"second", second.axis},
                                 {"input_zero", x.zero},
                                 {"multiplier", multiplier}}));
}

// Nothing for an op that has no integer form on these operands.
std::optional<Value*> tryLowering(const Lowering& lowering) {
  const Op& op = lowering.op;
  const Op* inner = op.is(ops::Resize) ? op.operand(0)->producer(ops::Resize) : nullptr;
  const std::optional<Scaled> x = scaledOf((inner ? inner : &op)->operand(0), lowering.packing);
  if (!x || x->integers->elements() == 0) return std::nullopt;
  if (op.is(ops::Resize) && x->integers->rank() > 1 && (!inner || inner->attrs() != op.attrs())) {
    if (inner) mergeOrigins(lowering.b.origins, inner->origins);
    return lowerResize(lowering, inner, *x);
  }
  if (op.is(ops::Pool) && op.get(attr::kind) == "average" && op.result()->rank() <= 4) {
    return lowering.averagePool(*x, op.attrs());
  }
  if (op.is(ops::Reduce) && llvm::is_contained({"mean", "sum"}, op.get(attr::kind))) {
    return lowering.reduce(*x);
  }
  if (op.is(ops::Softmax) && !op.get(attr::log)) return lowering.softmax(*x);
  const std::optional<Scaled> y = scaledOf(op.operands().back(), lowering.packing);
  const bool isLayer =
      y && y->integers->constant() && y->integers->rank() == 2 && y->integers->dtype() == DType::I8;
  if (y && op.is(ops::MatMul) && op.operands().size() == 2 && !isLayer &&
      kSincePacking2.contains(lowering.packing) && y->integers->elements() != 0)
    return op.isOpen() ? std::nullopt : std::optional(lowering.multiplyMatrices(*x, *y));
  if (y && op.is(ops::Mul)) return lowering.multiply(*x, *y);
  if (y && (op.is(ops::Add) || op.is(ops::Sub) || op.is(ops::BiasAdd))) return lowering.add(*x, *y);
  return std::nullopt;
}

}  // namespace

Value* lowerArithmetic(Builder& b, const Op& op, const Destination& to, Context& context) {
  if (op.operands().empty()) return nullptr;
  const std::optional<Value*> lowered = tryLowering({b, op, to, context.packing});
  if (lowered && !*lowered) context.reasons[&op] = kFarApart;
  return lowered.value_or(nullptr);
}

}  // namespace ingot::quantized
