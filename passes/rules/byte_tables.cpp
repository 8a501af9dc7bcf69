#include "compiler/ir/evaluator.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

// An image has no more channels, and each costs a table.
constexpr int64_t kMaxTables = 4;

// A channel_lookup whose result has one use.
struct Tables {
  Value* bytes;
  Tensor data;
  std::optional<int64_t> axis;  // Not set while one table serves all.

  static std::optional<Tables> behind(const Value* value) {
    const Op* op = soleProducer(value, ops::ChannelLookup);
    if (!op || !dataOf(op->operand(1)) || value->elements() == 0) return std::nullopt;
    Tables tables{op->operand(0), *dataOf(op->operand(1)), std::nullopt};
    if (op->operand(1)->dim(0) > 1) tables.axis = op->get(attr::axis);
    return tables;
  }

  Value* build(Builder& b) const {
    return bytes->rank() == 0 ? nullptr
                              : channelLookup(b, bytes, data, axis.value_or(bytes->rank() - 1));
  }
};

// The op's other operand, shaped to be repeated against the tables. It may choose their axis.
Value* againstTables(Builder& b, const Op& op, Value* operand, Tables& tables) {
  if (!dataOf(operand)) return nullptr;
  if (op.is(ops::Lookup)) return operand;
  if (operand->elements() == 1) return reshape(b, operand, {});
  const std::optional<int64_t> axis =
      op.is(ops::BiasAdd) ? op.get(attr::axis) : onlyLongAxis(operand->shape());
  if (!axis || operand->elements() > kMaxTables || tables.axis.value_or(*axis) != *axis) {
    return nullptr;
  }
  tables.axis = axis;
  return reshape(b, operand, {operand->elements(), 1});
}

Value* intoTables(Op& op, Builder& b) {
  const bool mapsEach =
      op.isElementwise() || op.is(ops::BiasAdd) || op.is(ops::Quantize) || op.is(ops::Lookup);
  if (!mapsEach || !canBeLookedUp(op.result()->dtype())) return nullptr;
  std::optional<Tables> tables = Tables::behind(op.operand(0));
  if (!tables || op.result()->shape() != op.operand(0)->shape()) return nullptr;
  Values operands(op.operands());
  for (Value*& operand : llvm::drop_begin(operands)) {
    operand = againstTables(b, op, operand, *tables);
    if (!operand) return nullptr;
  }
  const int64_t count = tables->axis ? int64_t{op.result()->dim(*tables->axis)} : 1;
  operands[0] = b.constant(repeated(tables->data, {count, kByteValues}));
  const std::optional<Tensor> results = evaluateConstant(
      op.is(ops::BiasAdd) ? b.create(ops::Add, operands) : rebuild(b, op, operands));
  if (!results) return nullptr;
  tables->data = *results;
  return tables->build(b);
}

// Bytes are cheaper to move, and the lookup ends up beside the layer that can take it in.
Value* transposeBytes(Op& op, Builder& b) {
  std::optional<Tables> tables = Tables::behind(op.operand(0));
  if (!tables) return nullptr;
  if (tables->axis) tables->axis = inversePerm(op.get(attr::perm))[*tables->axis];
  tables->bytes = rebuildOn(b, op, tables->bytes);
  return tables->build(b);
}

Value* reshapeBytes(Op& op, Builder& b) {
  std::optional<Tables> tables = Tables::behind(op.operand(0));
  if (!tables) return nullptr;
  if (tables->axis) {
    const std::vector<AxisGroup> groups = groupAxes(op.operand(0)->shape(), op.result()->shape());
    const auto own = llvm::find_if(groups, [&](const AxisGroup& group) {
      return group.from == Ints{*tables->axis} && group.to.size() == 1;
    });
    if (own == groups.end()) return nullptr;
    tables->axis = own->to.front();
  }
  tables->bytes = rebuildOn(b, op, tables->bytes);
  return tables->build(b);
}

}  // namespace

Rules byteTableRules() {
  static const Rule rules[] = {{&ops::Transpose, transposeBytes},
                               {&ops::Reshape, reshapeBytes},
                               {nullptr, intoTables, "folded an op into the image's tables"}};
  return rules;
}

}  // namespace ingot
