#include "passes/fold.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Hashing.h>

#include <unordered_map>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

void replaceOp(Op& op, ArrayRef<Value*> results) {
  for (const auto [old, result] : llvm::zip_equal(op.results(), results)) {
    old->replaceAllUsesWith(result);
  }
  op.graph().erase(&op);
}

// A quantized bias or scale is no larger as floats than the code that would dequantize it.
bool dequantizesVector(const Op& op) {
  constexpr int64_t kMaxElementsToWiden = 1024;
  if (!op.is(ops::Dequantize) || !llvm::all_of(op.operands(), dataOf)) return false;
  const Value* integers = op.operand(0);
  return (integers->elements() == 1 || onlyLongAxis(integers->shape())) &&
         (integers->dtype() == DType::I32 || integers->elements() <= kMaxElementsToWiden);
}

void foldConstants(Graph& graph) {
  for (Op* op : snapshot(graph)) {
    if (!worthFolding(*op) && !dequantizesVector(*op)) continue;
    if (const Values constants = foldToConstants(*op); !constants.empty())
      replaceOp(*op, constants);
  }
}

// Finds the first of several equal things.
template <class Thing>
class FirstOfEqual {
 public:
  template <class Equal>
  Thing* find(Thing* thing, size_t hash, const Equal& equal) {
    SmallVector<Thing*, 1>& known = known_[hash];
    const auto found = llvm::find_if(known, equal);
    return found == known.end() ? known.emplace_back(thing) : *found;
  }

 private:
  std::unordered_map<size_t, SmallVector<Thing*, 1>> known_;
};

size_t hashOf(const Shape& values) { return llvm::hash_value(ArrayRef(values.most())); }

void mergeEqualConstants(Graph& graph) {
  FirstOfEqual<Value> firsts;
  std::unordered_map<Value*, Value*> standIns;
  for (Op& op : graph.ops()) {
    for (size_t i = 0; i < op.operands().size(); ++i) {
      const Tensor* data = dataOf(op.operand(i));
      if (!data) continue;
      Value*& first = standIns[op.operand(i)];
      if (!first) {
        first = firsts.find(op.operand(i), data->hash() ^ hashOf(data->shape()),
                            [&](Value* other) { return other->constant()->identical(*data); });
      }
      if (first != op.operand(i)) op.operand(i)->replaceAllUsesWith(first);
    }
  }
}

size_t hashOf(const Op& op) {
  llvm::hash_code hash = llvm::hash_combine(&op.def(), op.operands());
  for (const Attr& attr : op.attrs()) {
    if (const auto* number = std::get_if<int64_t>(&attr.value))
      hash = llvm::hash_combine(hash, *number);
    if (const auto* list = std::get_if<Shape>(&attr.value))
      hash = llvm::hash_combine(hash, hashOf(*list));
  }
  return hash;
}

void mergeEqualOps(Graph& graph) {
  FirstOfEqual<Op> firsts;
  for (Op* op : snapshot(graph)) {
    // An op with no reference meaning is the user's own code, which may have effects.
    if (!op->regions().empty() || !op->def().evaluate) continue;
    Op* first = firsts.find(op, hashOf(*op), [&](const Op* other) {
      return other->is(op->def()) && other->operands() == op->operands() &&
             other->attrs() == op->attrs();
    });
    if (first == op) continue;
    if (first->origins.size() < kMaxOrigins) mergeOrigins(first->origins, op->origins);
    replaceOp(*op, first->results());
  }
}

// A concat that goes on from an earlier one, as in a dense block, takes that as its first part. The
// planner then makes the earlier one a view of it, rather than copy each part again.
void nestConcats(Graph& graph) {
  struct Joined {
    Values parts;
    Value* whole;
  };
  llvm::DenseMap<const Value*, Joined> latest;  // By their first part.
  for (Op* op : snapshot(graph)) {
    if (!op->is(ops::Concat)) continue;
    Joined& earlier = latest[op->operand(0)];
    Joined own{Values(op->operands()), op->result()};
    const size_t shared = earlier.parts.size();
    if (shared > 0 && shared < own.parts.size() &&
        earlier.whole->producer()->attrs() == op->attrs() &&
        op->operands().take_front(shared) == ArrayRef(earlier.parts)) {
      Values parts{earlier.whole};
      llvm::append_range(parts, op->operands().drop_front(shared));
      Builder b(*op);
      b.folds = false;
      own.whole = rebuild(b, *op, parts);
      replaceOp(*op, own.whole);
    }
    earlier = own;
  }
}

}  // namespace

void mergeEqualValues(Graph& graph) {
  mergeEqualConstants(graph);
  mergeEqualOps(graph);
}

void fold(Graph& graph, PassContext& context) {
  const Rules rules[] = {affineRules(),   paddingRules(),   channelOrderRules(),
                         movementRules(), byteTableRules(), unreadRowRules()};
  forEachGraph(graph, [&](Graph& each) {
    each.eraseDeadCode();
    foldConstants(each);
    // Before equal constants are merged, since the rules leave shared weights alone.
    rewrite(each, rules, context.packing, context.remarks);
    mergeEqualValues(each);
    nestConcats(each);
    each.eraseDeadCode();
  });
}

}  // namespace ingot
