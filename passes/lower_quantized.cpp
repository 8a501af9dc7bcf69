#include "passes/lower_quantized.h"

#include "compiler/ops/movement.h"
#include "passes/quantized/lowering.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace quantized {
namespace {

constexpr int kMaxDepth = 32;

// Works back from a quantize to the integers that its operand was computed from.
class Quantizer {
 public:
  Quantizer(Op& quantize, const PassContext& context, Context& lowering)
      : b_(quantize), context_(context), lowering_(lowering) {}

  // `real` in that form; null if it takes float arithmetic. `origins` are the nodes passed so far.
  Value* lower(Value* real, const Destination& to, const Origins& origins, int depth = 0) {
    const Op* op = real->producer();
    if (!op || depth > kMaxDepth) return nullptr;
    b_.origins = op->origins;
    mergeOrigins(b_.origins, origins);
    if (Value* table = lowerToTable(b_, *op, to, context_.packing)) return table;
    // Other users would keep the float form too.
    if (depth > 0 ? !real->soleUser() : !llvm::all_of(real->users(), isQuantize)) return nullptr;
    if (const std::optional<Clamp> clamp = Clamp::of(op)) {
      return lower(clamp->x, to.within(clamp->low, clamp->high), Origins(b_.origins), depth + 1);
    }
    if (movesElements(*op) || op->is(ops::Concat) || op->is(ops::Pad)) {
      return lowerMovement(*op, to, origins, depth + 1);
    }
    if (!to.how.arithmetic) return nullptr;
    if (Value* layer = lowerLayer(b_, *op, to, lowering_)) return layer;
    return lowerArithmetic(b_, *op, to, lowering_);
  }

 private:
  static bool isQuantize(const Op* op) { return op->is(ops::Quantize); }

  Value* lowerMovement(const Op& op, const Destination& to, const Origins& origins, int depth) {
    const size_t count = movesElements(op) ? 1 : op.operands().size();
    Values operands(op.operands());
    for (size_t i = 0; i < count; ++i) operands[i] = lower(operands[i], to, origins, depth);
    // A pad of integers can still go into the layer that reads it.
    const bool staysFloat = !op.is(ops::Pad) || context_.packing == Packing::V1;
    if (staysFloat && llvm::count(operands, nullptr) == count) return nullptr;
    b_.origins = op.origins;
    for (size_t i = 0; i < count; ++i) {
      if (!operands[i]) operands[i] = quantize(op.operand(i), to);
      // Which of the parts has the scale of the whole changes with training.
      if (context_.storesScales && op.is(ops::Concat) && to.rescale.dtype == DType::I8 &&
          op.operand(i)->producer(ops::Dequantize) &&
          operands[i] == op.operand(i)->producer()->operand(0)) {
        operands[i] = b_.create(
            ops::Lookup,
            {operands[i], b_.constant(tableOf(DType::I8, DType::I8, std::identity()), "table")});
      }
    }
    return b_.create(op.def(), operands, op.attrs());
  }

  Value* quantize(Value* real, const Destination& to) {
    Value* zero = b_.scalar(to.rescale.dtype, static_cast<double>(to.rescale.zero));
    Value* all =
        b_.create(ops::Quantize, {real, b_.scalar(DType::F32, to.scale), zero}, to.how.attrs());
    return clamped(b_, all, to.rescale);
  }

  Builder b_;
  const PassContext& context_;
  Context& lowering_;
};

// Some quantizers give each reader of a tensor a quantize of its own.
void mergeEqualQuantizes(Graph& graph, Packing packing) {
  llvm::DenseMap<const Value*, SmallVector<Op*, 1>> seen;
  for (Op& op : graph.ops()) {
    const auto form = op.is(ops::Quantize) ? destinationOf(op, packing) : std::nullopt;
    if (!form) continue;
    auto& earlier = seen[op.operand(0)];
    const auto twin = llvm::find_if(earlier, [&](const Op* other) {
      const Destination its = *destinationOf(*other, packing);
      return its.scale == form->scale && its.rescale.zero == form->rescale.zero &&
             its.rescale.dtype == form->rescale.dtype && its.how == form->how;
    });
    if (twin == earlier.end()) {
      earlier.push_back(&op);
    } else {
      op.result()->replaceAllUsesWith((*twin)->result());
    }
  }
  graph.eraseDeadCode();
}

void lowerGroups(Graph& graph, const PassContext& context, Context& lowering) {
  Reasons& reasons = lowering.reasons;
  for (Op& op : graph.ops()) {
    const auto to = op.is(ops::Quantize) ? destinationOf(op, context.packing) : std::nullopt;
    if (!to) continue;
    const auto lower = [&] {
      return Quantizer(op, context, lowering).lower(op.operand(0), *to, {});
    };
    if (Value* integers = unlessOpen(lower)) op.result()->replaceAllUsesWith(integers);
  }
  graph.eraseDeadCode();
  for (Op& op : graph.ops()) {
    Builder b(op);
    Value* real = unlessOpen([&] { return lowerToSums(b, op, lowering); });
    if (!real) real = unlessOpen([&] { return takeScalesOut(b, op); });
    if (!real) continue;
    if (const char* reason = reasons.lookup(&op)) {
      reasons[real->producer()] = reason;
      reasons[real->producer()->operand(0)->producer()] = reason;
    }
    op.result()->replaceAllUsesWith(real);
  }
  graph.eraseDeadCode();
}

void lowerGraph(Graph& graph, PassContext& context) {
  const auto converts = [](const Op& op) { return op.isOneOf({&ops::Quantize, &ops::Dequantize}); };
  if (llvm::none_of(graph.ops(), converts)) return;
  sinkDequantizes(graph, context.packing);
  mergeEqualQuantizes(graph, context.packing);
  Context lowering{context.packing};
  lowerGroups(graph, context, lowering);
  // Again, to join the tables that now follow each other.
  sinkDequantizes(graph, context.packing);
  noteFloatOps(graph, lowering, context.remarks);
  const int64_t step = context.target.lanes > 1 ? 8 : 4;
  if (const int64_t count = context.storesScales ? 0 : dropDeadChannels(graph, step)) {
    context.remarks.rewrites.push_back("dropped " + counted(count, "constant or unused channel"));
  }
  // A quantize and a dequantize stood between the steps of each shuffle until now.
  const Rules rules[] = {movementRules(), shuffleRules()};
  rewrite(graph, rules, context.packing, context.remarks);
}

}  // namespace
}  // namespace quantized

void lowerQuantized(Graph& graph, PassContext& context) {
  forEachGraph(graph, [&](Graph& each) { quantized::lowerGraph(each, context); });
}

}  // namespace ingot
