// Elementwise functions of one quantized tensor, worked out for each of its 256 values.

#include "compiler/ir/evaluator.h"
#include "compiler/ops/elementwise.h"
#include "passes/quantized/lowering.h"

namespace ingot::quantized {
namespace {

constexpr size_t kMaxSteps = 64;

class Tabulator {
 public:
  using Column = std::vector<double>;  // In a table's order.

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
    if (const std::optional<double> all = real->splat()) return Column(256, *all);
    const Op* op = real->producer();
    if (!op) return std::nullopt;
    if (op->is(ops::Dequantize) && op->operand(0)->splat()) {
      const std::optional<Tensor> constant = evaluateConstant(real);
      if (constant && constant->splat()) return Column(256, *constant->splat());
    }
    if (const std::optional<Source> source = sourceOf(real)) return dequantized(*source);
    return op->isElementwise() && op->def().scalar->onFloats ? applied(*op) : std::nullopt;
  }

  std::optional<Column> dequantized(const Source& source) {
    const Op* earlier = source.integers->producer(ops::Lookup);
    Value* root = earlier ? earlier->operand(0) : source.integers;
    if (integers && integers != root) return std::nullopt;
    integers = root;
    Column column;
    for (int64_t i = 0; i < 256; ++i) {
      const int64_t x =
          earlier ? earlier->operand(1)->constant()->intAt(i) : llvm::SignExtend64<8>(i);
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
    Column result(256);
    for (size_t i = 0; i < result.size(); ++i) {
      SmallVector<double, 3> arguments;
      for (const Column& operand : operands) arguments.push_back(operand[i]);
      result[i] = static_cast<float>(op.def().scalar->onFloats(arguments.data()));
      if (op.result()->dtype() == DType::Bool) result[i] = result[i] != 0;
    }
    return result;
  }

  llvm::DenseMap<const Value*, Column> known_;
  size_t steps_ = 0;
};

}  // namespace

Value* lowerToTable(Builder& b, const Op& op, const Destination& to) {
  Tabulator tabulator;
  const std::optional<Tabulator::Column> reals = tabulator.columnOf(op.result());
  if (!reals || !tabulator.integers || tabulator.integers->shape() != op.result()->shape()) {
    return nullptr;
  }
  const auto entry = [&](int64_t x) { return to.quantize((*reals)[x & 255]); };
  return lookup(b, tabulator.integers, tableOf(tabulator.integers->dtype(), DType::I8, entry));
}

}  // namespace ingot::quantized
