// Elementwise functions of one quantized tensor, worked out for each of its values.

#include "compiler/ir/evaluator.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/interpolate.h"
#include "passes/quantized/lowering.h"
#include "passes/quantized/wide.h"
#include "passes/rewrite/match.h"

namespace ingot::quantized {
namespace {

constexpr size_t kMaxSteps = 64;

class Tabulator {
 public:
  // For each integer from the least on; or one value for all.
  using Column = std::vector<double>;

  explicit Tabulator(Packing packing) : packing_(packing) {}

  Value* integers = nullptr;

  std::optional<Column> columnOf(const Value* real) {
    if (const auto found = known_.find(real); found != known_.end()) return found->second;
    if (++steps_ > kMaxSteps || (real->dtype() != DType::F32 && real->dtype() != DType::Bool)) {
      return std::nullopt;
    }
    std::optional<Column> column = compute(real);
    if (column) known_[real] = *column;
    return column;
  }

 private:
  std::optional<Column> compute(const Value* real) {
    if (const std::optional<double> all = real->splat()) return Column(1, *all);
    const Op* op = real->producer();
    if (!op) return std::nullopt;
    if (op->is(ops::Dequantize) && op->operand(0)->splat()) {
      const std::optional<Tensor> constant = evaluateConstant(real);
      if (constant && constant->splat()) return Column(1, *constant->splat());
    }
    if (const std::optional<Scaled> source = scaledOf(real, packing_)) return dequantized(*source);
    return op->isElementwise() && op->def().scalar->onFloats ? applied(*op) : std::nullopt;
  }

  std::optional<Column> dequantized(const Scaled& source) {
    const Op* earlier = source.integers->producer(ops::Lookup);
    Value* root = earlier ? earlier->operand(0) : source.integers;
    if (integers && integers != root) return std::nullopt;
    integers = root;
    Column column;
    for (int64_t i = lowestOf(root->dtype()); i <= highestOf(root->dtype()); ++i) {
      const int64_t x = earlier ? earlier->operand(1)->constant()->intAt(i & 255) : i;
      column.push_back(static_cast<float>(static_cast<double>(x - source.zero) * source.scale));
    }
    return column;
  }

  std::optional<Column> applied(const Op& op) {
    std::vector<Column> operands;
    for (const Value* operand : op.operands()) {
      std::optional<Column> column = columnOf(operand);
      if (!column) return std::nullopt;
      operands.push_back(std::move(*column));
    }
    Column result(
        llvm::max_element(operands, [](auto& a, auto& b) { return a.size() < b.size(); })->size());
    for (size_t i = 0; i < result.size(); ++i) {
      SmallVector<double, 3> arguments;
      for (const Column& operand : operands) arguments.push_back(operand[i % operand.size()]);
      result[i] = static_cast<float>(op.def().scalar->onFloats(arguments.data()));
      if (op.result()->dtype() == DType::Bool) result[i] = result[i] != 0;
    }
    return result;
  }

  Packing packing_;
  llvm::DenseMap<const Value*, Column> known_;
  size_t steps_ = 0;
};

// A change of scale, perhaps with clamps. With 16 bits that is cheaper than a table.
Value* lowerLinear(Builder& b, const Op& op, Destination to, Packing packing) {
  const Value* real = op.result();
  while (const std::optional<Clamp> clamp = Clamp::of(real->producer())) {
    if (clamp->x->shape() != real->shape()) return nullptr;
    to = to.within(clamp->low, clamp->high);
    real = clamp->x;
  }
  const std::optional<Scaled> x = scaledOf(real, packing);
  if (!x || (x->integers->dtype() == DType::I8 && to.rescale.dtype == DType::I8)) return nullptr;
  const Rescale& range = to.rescale;
  if (x->integers->dtype() != range.dtype || x->scale != to.scale || x->zero != range.zero)
    return rescaledByFormula(centered(b, *x), reachOf(*x), x->scale, to);
  return clamped(b, x->integers, range);
}

}  // namespace

Value* clamped(Builder& b, Value* integers, const Rescale& range) {
  if (integers->dtype() == DType::I8)
    return lookup(b, integers,
                  tableOf(DType::I8, DType::I8, [&](int64_t x) { return range.clamp(x); }));
  if (range.low == INT16_MIN && range.high == INT16_MAX) return integers;
  return Expr(b, integers).clip(static_cast<double>(range.low), static_cast<double>(range.high));
}

Value* lowerToTable(Builder& b, const Op& op, const Destination& to, Packing packing) {
  if (Value* linear = lowerLinear(b, op, to, packing)) return linear;
  Tabulator tabulator(packing);
  std::optional<Tabulator::Column> reals = tabulator.columnOf(op.result());
  Value* x = tabulator.integers;
  if (!reals || !x || x->shape() != op.result()->shape()) return nullptr;
  if (isByte(x->dtype()) && to.rescale.dtype == DType::I8) {
    const auto entry = [&](int64_t byte) {
      return to.quantize((*reals)[byte - lowestOf(x->dtype())]);
    };
    return lookup(b, x, tableOf(x->dtype(), DType::I8, entry));
  }
  const Rescale& range = to.rescale;
  for (double& real : *reals) {
    const double steps = real / to.scale + static_cast<double>(range.zero);
    real = std::fmin(std::fmax(steps, static_cast<double>(range.low)),
                     static_cast<double>(range.high));
  }
  return interpolate(b, x->dtype() == DType::U8 ? recenter(b, x, DType::I8) : x, *reals,
                     range.dtype);
}

}  // namespace ingot::quantized
