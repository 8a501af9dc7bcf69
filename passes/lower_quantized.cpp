#include "passes/lower_quantized.h"

#include <llvm/ADT/DenseSet.h>

#include <cmath>
#include <map>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "passes/quantized/lowering.h"

namespace ingot {
namespace quantized {
namespace {

constexpr int kMaxDepth = 32;

struct Clamp {
  Value* input;
  double low = -INFINITY, high = INFINITY;
};

std::optional<Clamp> clampOf(const Op& op) {
  if (!op.isElementwise() || op.operand(0)->shape() != op.result()->shape()) return std::nullopt;
  if (op.is(ops::Relu)) return Clamp{op.operand(0), 0};
  const std::optional<double> last = op.operands().back()->splat();
  if (!last || std::isnan(*last)) return std::nullopt;
  if (op.is(ops::Max)) return Clamp{op.operand(0), *last};
  if (op.is(ops::Min)) return Clamp{op.operand(0), -INFINITY, *last};
  const std::optional<double> low = op.is(ops::Clip) ? op.operand(1)->splat() : std::nullopt;
  if (low && *low <= *last) return Clamp{op.operand(0), *low, *last};
  return std::nullopt;
}

// Works back from a quantize to the integers that its operand was computed from.
class Quantizer {
 public:
  Quantizer(Op& quantize, Reasons& reasons) : b_(quantize), reasons_(reasons) {}

  // `real` in that form; null if it takes float arithmetic. `origins` are the nodes passed so far.
  Value* lower(Value* real, const Destination& to, const Origins& origins, int depth = 0) {
    const Op* op = real->producer();
    if (!op || depth > kMaxDepth) return nullptr;
    b_.origins = op->origins;
    mergeOrigins(b_.origins, origins);
    if (Value* table = lowerToTable(b_, *op, to)) return table;
    // Other users would keep the float form too.
    if (depth > 0 ? !real->soleUser() : !llvm::all_of(real->users(), isQuantize)) return nullptr;
    if (const std::optional<Clamp> clamp = clampOf(*op)) {
      Destination narrowed = to;
      narrowed.rescale.low = to.quantize(clamp->low);
      narrowed.rescale.high = to.quantize(clamp->high);
      return lower(clamp->input, narrowed, Origins(b_.origins), depth + 1);
    }
    if (movesElements(*op) || op->is(ops::Concat) || op->is(ops::Pad)) {
      return lowerMovement(*op, to, origins, depth + 1);
    }
    if (Value* layer = lowerLayer(b_, *op, to, reasons_)) return layer;
    return lowerArithmetic(b_, *op, to, reasons_);
  }

 private:
  static bool isQuantize(const Op* op) { return op->is(ops::Quantize); }

  Value* lowerMovement(const Op& op, const Destination& to, const Origins& origins, int depth) {
    const size_t count = movesElements(op) ? 1 : op.operands().size();
    Values operands(op.operands());
    for (size_t i = 0; i < count; ++i) operands[i] = lower(operands[i], to, origins, depth);
    if (llvm::count(operands, nullptr) == count) return nullptr;
    b_.origins = op.origins;
    for (size_t i = 0; i < count; ++i) {
      if (!operands[i]) operands[i] = quantize(op.operand(i), to);
    }
    return b_.create(op.def(), operands, op.attrs());
  }

  Value* quantize(Value* real, const Destination& to) {
    Value* zero = b_.scalar(DType::I8, static_cast<double>(to.rescale.zero));
    Value* all = b_.create(ops::Quantize, {real, b_.scalar(DType::F32, to.scale), zero});
    const auto clamp = [&](int64_t x) { return to.rescale.clamp(x); };
    return lookup(b_, all, tableOf(DType::I8, DType::I8, clamp));
  }

  Builder b_;
  Reasons& reasons_;
};

// Some quantizers give each reader of a tensor a quantize of its own.
void mergeEqualQuantizes(Graph& graph) {
  llvm::DenseMap<const Value*, SmallVector<Op*, 1>> seen;
  for (Op& op : graph.ops()) {
    const auto form = op.is(ops::Quantize) ? destinationOf(op) : std::nullopt;
    if (!form) continue;
    auto& earlier = seen[op.operand(0)];
    const auto twin = llvm::find_if(earlier, [&](const Op* other) {
      const Destination its = *destinationOf(*other);
      return its.scale == form->scale && its.rescale.zero == form->rescale.zero;
    });
    if (twin == earlier.end()) {
      earlier.push_back(&op);
    } else {
      op.result()->replaceAllUsesWith((*twin)->result());
    }
  }
  graph.eraseDeadCode();
}

void lowerGroups(Graph& graph, Reasons& reasons) {
  for (Op& op : graph.ops()) {
    const auto to = op.is(ops::Quantize) ? destinationOf(op) : std::nullopt;
    if (Value* integers = to ? Quantizer(op, reasons).lower(op.operand(0), *to, {}) : nullptr) {
      op.result()->replaceAllUsesWith(integers);
    }
  }
  graph.eraseDeadCode();
  for (Op& op : graph.ops()) {
    Builder b(op);
    Value* real = lowerToSums(b, op, reasons);
    if (!real) real = takeScalesOut(b, op);
    if (!real) continue;
    if (const char* reason = reasons.lookup(&op)) {
      reasons[real->producer()] = reason;
      reasons[real->producer()->operand(0)->producer()] = reason;
    }
    op.result()->replaceAllUsesWith(real);
  }
  graph.eraseDeadCode();
}

bool isSums(const Value* value) {
  return value->dtype() == DType::I32 && value->producer(ops::BiasAdd);
}

using ValueSet = llvm::DenseSet<const Value*>;

std::string reasonFor(const Op& op, const Reasons& reasons, const ValueSet& variable) {
  if (const char* reason = reasons.lookup(&op)) return reason;
  const bool floatInput = llvm::any_of(op.operands(), [&](const Value* x) {
    return isFloat(x->dtype()) && variable.contains(x) && !sourceOf(x);
  });
  if (floatInput && !op.is(ops::Dequantize)) {
    return "its input is not quantized to 8 bits with one fixed scale";
  }
  const auto quantizes = [](const Op* user) {
    return user->is(ops::Quantize) && destinationOf(*user);
  };
  if (!llvm::all_of(op.result()->users(), quantizes)) {
    return "its result is not quantized to 8 bits with one fixed scale";
  }
  return str("there is no integer ", op.name(), " for these operands");
}

bool computesFloats(const Op& op) {
  if (op.is(ops::Dequantize)) return isSums(op.operand(0));
  return op.resultCount() > 0 && isFloat(op.result()->dtype()) && op.regions().empty() &&
         !movesElements(op) && !op.is(ops::Concat) && !op.is(ops::Pad);
}

void noteFloatOps(const Graph& graph, const Reasons& reasons, Remarks& remarks) {
  constexpr size_t kNamesShown = 12;
  std::map<std::string, std::vector<std::string>> byReason;
  std::map<std::string, bool> named;
  ValueSet variable(graph.inputs().begin(), graph.inputs().end());
  for (const Op& op : graph.ops()) {
    if (llvm::none_of(op.operands(), [&](const Value* x) { return variable.contains(x); }))
      continue;
    for (const Value* result : op.results()) variable.insert(result);
    if (!computesFloats(op)) continue;
    const std::string name = op.origins.empty() ? op.name().str() : quote(op.origins.front());
    if (named.try_emplace(name).second) byReason[reasonFor(op, reasons, variable)].push_back(name);
  }
  for (const auto& [reason, names] : byReason) {
    const std::string start = str("stays float, as ", reason, ": ");
    remarks.notes.push_back(start + join(ArrayRef(names).take_front(kNamesShown)));
    if (names.size() <= kNamesShown) continue;
    remarks.notes.back() += str(", and ", names.size() - kNamesShown, " more that -v lists");
    remarks.rewrites.push_back(start + join(ArrayRef(names).drop_front(kNamesShown)));
  }
}

}  // namespace
}  // namespace quantized

void lowerQuantized(Graph& graph, PassContext& context) {
  using namespace quantized;
  bool isQuantized = false;
  for (const Op& op : graph.ops()) {
    for (const auto& region : op.regions()) {
      if (!op.is(ops::Fused)) lowerQuantized(*region, context);
    }
    isQuantized |= op.is(ops::Quantize) || op.is(ops::Dequantize);
  }
  if (!isQuantized) return;
  sinkDequantizes(graph);
  mergeEqualQuantizes(graph);
  Reasons reasons;
  lowerGroups(graph, reasons);
  // Again, to join the tables that now follow each other.
  sinkDequantizes(graph);
  noteFloatOps(graph, reasons, context.remarks);
  if (const int64_t count = dropDeadChannels(graph, context.target.lanes > 1 ? 8 : 4)) {
    context.remarks.rewrites.push_back("dropped " + counted(count, "constant or unused channel"));
  }
}

}  // namespace ingot
