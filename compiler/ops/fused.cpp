#include "compiler/ops/fused.h"

#include <llvm/ADT/DenseMap.h>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/blocks.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/control.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

bool isAllF32(const Op& op) {
  const auto isF32 = [](const Value* value) { return value->dtype() == DType::F32; };
  return llvm::all_of(op.operands(), isF32) && llvm::all_of(op.results(), isF32);
}

bool isIntegerLayer(const Op& op) {
  return (op.is(ops::Conv) || op.is(ops::MatMul)) && isQuantizedType(op.operand(0)->dtype()) &&
         op.result()->dtype() == DType::I32 && op.operand(1)->constant() &&
         op.operands().back()->constant() && (op.is(ops::Conv) || op.operand(1)->rank() == 2);
}

// An integer layer's epilogue is its requantize, and then perhaps the add of a residual or a bias.
bool canFollowIntegers(const Op& anchor, const Op& op) {
  if (op.is(ops::Requantize)) {
    return op.operand(0) == anchor.result() && op.get(attr::axis) == op.result()->rank() - 1;
  }
  const auto isOwnResult = [&](const Value* x) {
    return x->producer(ops::Requantize) && x->producer()->operand(0) == anchor.result();
  };
  if (!op.is(ops::ScaledAdd) || op.operand(0)->type() != op.result()->type()) return false;
  if (op.operand(1)->type() != op.result()->type() && !addsBias(op)) return false;
  // With a second use of the result, a second add could follow, which no kernel has.
  const auto* own = llvm::find_if(op.operands(), isOwnResult);
  return own != op.operands().end() && (*own)->soleUser() &&
         (*own)->type() == op.result()->type() &&
         !(addsBias(op) && (*own)->producer()->has(attr::rounding));
}

Types inferFused(const Op& op) {
  const Graph& region = op.region();
  require(llvm::equal(region.inputs(), op.operands(),
                      [](const Value* a, const Value* b) { return a->type() == b->type(); }),
          "the region's inputs are not the operands");
  require(region.outputs().size() == 1 && !region.ops().empty() &&
              region.outputs()[0] == region.ops().back().result(),
          "the region must return the result of its last op");
  const Op& front = region.ops().front();
  const Op* reader = front.is(ops::ChannelLookup) ? front.result()->soleUser() : nullptr;
  const bool leads = reader && canLead(front, *reader);
  const auto members = llvm::drop_begin(region.ops(), leads ? 1 : 0);
  const Op& first = *members.begin();
  const Op* anchor = isPointwise(first) ? nullptr : &first;
  require(!anchor || canAnchor(first), first.name(), " cannot take an epilogue here");
  for (const Op& member : members) {
    require(&member == anchor || canFollow(anchor, member), member.name(),
            " cannot be in this epilogue");
    require(member.result()->shape() == region.outputs()[0]->shape(),
            "the ops of an epilogue must have one shape");
  }
  return {region.outputs()[0]->type()};
}

Tensors evaluateFused(const Op& op, ArrayRef<Tensor> operands) {
  return evaluate(op.region(), operands);
}

}  // namespace

const OpDef ops::Fused{.name = "fused",
                       .minOperands = 0,
                       .maxOperands = kAnyCount,
                       .regions = 1,
                       .infer = inferFused,
                       .evaluate = evaluateFused,
                       .folds = false};

bool canAnchor(const Op& op) {
  if (op.is(ops::Conv) || op.is(ops::Pool)) {
    return (isAllF32(op) || isIntegerLayer(op)) && op.get(attr::channelsLast) &&
           op.result()->rank() <= 4;
  }
  if (op.is(ops::BlockMatMul)) return true;
  if (op.is(ops::GroupNorm)) return isAllF32(op) && op.get(attr::channelsLast);
  if (op.is(ops::Stft)) return isAllF32(op) && op.get(attr::power);
  return ((op.is(ops::MatMul) || op.is(ops::Norm)) && isAllF32(op)) || isIntegerLayer(op);
}

bool canLead(const Op& op, const Op& anchor) {
  return op.is(ops::ChannelLookup) && anchor.is(ops::Conv) && canAnchor(anchor) &&
         anchor.operand(0) == op.result() && hasTablesByPixel(op);
}

bool canFollow(const Op* anchor, const Op& op) {
  if (anchor && isIntegerLayer(*anchor)) return canFollowIntegers(*anchor, op);
  return isPointwise(op) && (!anchor || isAllF32(op));
}

Value* outline(ArrayRef<Op*> members) {
  auto region = std::make_unique<Graph>();
  Builder b(*members.back());
  b.origins.clear();
  Values operands;
  llvm::SmallDenseMap<Value*, Value*> inside;
  const auto bringIn = [&](Value* value) {
    if (value->constant()) return region->addConstant(*value->constant(), value->name());
    operands.push_back(value);
    return region->addInput(value->type());
  };
  for (const Op* op : members) {
    Values arguments;
    for (Value* operand : op->operands()) {
      if (!inside.contains(operand)) inside[operand] = bringIn(operand);
      arguments.push_back(inside[operand]);
    }
    if (op->is(ops::Fused)) {
      inside[op->result()] = inlineGraph(op->region(), arguments, *region).front();
    } else {
      Op* copy = region->insert(nullptr, op->def(), arguments, op->attrs());
      copy->origins = op->origins;
      inside[op->result()] = copy->result();
    }
    mergeOrigins(b.origins, op->origins);
  }
  region->setOutputs(inside[members.back()->result()]);
  Regions regions;
  regions.push_back(std::move(region));
  return b.createAll(ops::Fused, operands, {}, std::move(regions))[0];
}

}  // namespace ingot
