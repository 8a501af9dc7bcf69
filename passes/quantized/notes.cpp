// Tells the user which ops of a quantized model stay float, and why.
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

#include <map>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "passes/quantized/lowering.h"

namespace ingot::quantized {
namespace {

bool isSums(const Value* value) {
  return value->dtype() == DType::I32 && value->producer(ops::BiasAdd);
}

using ValueSet = llvm::DenseSet<const Value*>;

std::string reasonFor(const Op& op, const Context& context, const ValueSet& variable) {
  if (const char* reason = context.reasons.lookup(&op)) return reason;
  const bool floatInput = llvm::any_of(op.operands(), [&](const Value* x) {
    return isFloat(x->dtype()) && variable.contains(x) && !scaledOf(x, context.packing);
  });
  if (floatInput && !op.is(ops::Dequantize)) {
    return "its input is not quantized to 8 or 16 bits with one fixed scale";
  }
  const auto quantizes = [&](const Op* user) {
    return user->is(ops::Quantize) && destinationOf(*user, context.packing);
  };
  if (!llvm::all_of(op.result()->users(), quantizes)) {
    return "its result is not quantized to 8 or 16 bits with one fixed scale";
  }
  return str("there is no integer ", op.name(), " for these operands");
}

bool computesFloats(const Op& op) {
  if (op.is(ops::Dequantize)) return isSums(op.operand(0));
  return op.resultCount() > 0 && isFloat(op.result()->dtype()) && op.regions().empty() &&
         !movesElements(op) && !op.is(ops::Concat) && !op.is(ops::Pad);
}

}  // namespace

void noteFloatOps(const Graph& graph, const Context& context, Remarks& remarks) {
  constexpr size_t kNamesShown = 12;
  std::map<std::string, std::vector<std::string>> byReason;
  llvm::StringSet<> named;
  ValueSet variable(graph.inputs().begin(), graph.inputs().end());
  for (const Op& op : graph.ops()) {
    if (llvm::none_of(op.operands(), [&](const Value* x) { return variable.contains(x); }))
      continue;
    for (const Value* result : op.results()) variable.insert(result);
    if (!computesFloats(op)) continue;
    const std::string name = op.origins.empty() ? op.name().str() : quote(op.origins.front());
    if (named.insert(name).second) byReason[reasonFor(op, context, variable)].push_back(name);
  }
  for (const auto& [reason, names] : byReason) {
    const std::string start = str("stays float, as ", reason, ": ");
    remarks.notes.push_back(start + join(ArrayRef(names).take_front(kNamesShown)));
    if (names.size() <= kNamesShown) continue;
    remarks.notes.back() += str(", and ", names.size() - kNamesShown, " more that -v lists");
    remarks.rewrites.push_back(start + join(ArrayRef(names).drop_front(kNamesShown)));
  }
}

}  // namespace ingot::quantized
