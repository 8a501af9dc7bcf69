#include "passes/rewrite/rewriter.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include "compiler/ops/fused.h"

namespace ingot {
namespace {

// A further sweep finds only what a later rewrite made possible by removing a use.
constexpr int kMaxSweeps = 8;

class Rewriter {
 public:
  Rewriter(Graph& graph, ArrayRef<Rules> ruleSets, Packing packing, Remarks& remarks)
      : graph_(graph), ruleSets_(ruleSets), packing_(packing), remarks_(remarks) {}

  bool sweep() {
    bool changed = false;
    next_ = after(nullptr);
    while (next_ != &graph_.returnOp()) {
      Op& op = *std::exchange(next_, graph_.next(next_));
      if (op.resultCount() == 1 && !op.isUnused() && !op.def().hasEffect) changed |= visit(op);
    }
    graph_.eraseDeadCode();
    return changed;
  }

 private:
  Op* after(Op* op) const {
    if (op) return graph_.next(op);
    return graph_.ops().empty() ? &graph_.returnOp() : &graph_.ops().front();
  }

  Op* before(Op& op) const {
    return &op == &graph_.ops().front() ? nullptr : &*std::prev(op.getIterator());
  }

  ArrayRef<const Rule*> rulesFor(const OpDef& def) {
    const auto [entry, isNew] = rules_.try_emplace(&def);
    if (!isNew) return entry->second;
    for (const Rules rules : ruleSets_) {
      for (const Rule& rule : rules) {
        const bool fits = !rule.root || rule.root == &def;
        if (fits && rule.packings.contains(packing_)) entry->second.push_back(&rule);
      }
    }
    return entry->second;
  }

  // Sizes that are equal only by a condition may be spelled otherwise in what a rule has built.
  static Value* attempt(const Rule& rule, Op& op, Builder& b) {
    Value* made = unlessOpen([&] { return rule.apply(op, b); });
    return made && op.isOpen() && made->type() != op.result()->type() ? nullptr : made;
  }

  bool visit(Op& op) {
    Op* const previous = before(op);
    Builder b(op);
    for (const Rule* rule : rulesFor(op.def())) {
      if (Value* replacement = attempt(*rule, op, b)) {
        replace(op, replacement, previous, *rule);
        return true;
      }
      while (before(op) != previous) graph_.erase(before(op));
    }
    return false;
  }

  void replace(Op& op, Value* replacement, Op* previous, const Rule& rule) {
    require(replacement->type() == op.result()->type(), "internal error: rewriting ", op.describe(),
            " changed its type to ", replacement->type());
    op.result()->replaceAllUsesWith(replacement);
    built_.clear();
    for (Op* made = before(op); made != previous;) {
      Op* const earlier = before(*made);
      if (made->isUnused()) {
        graph_.erase(made);
      } else {
        built_.insert(made);
      }
      made = earlier;
    }
    if (!built_.empty()) next_ = after(previous);

    const Origins own = op.origins, all = eraseWithDeadOperands(op);
    const Origins& origins = rule.takesOrigins ? all : own;
    for (Op* made : built_) made->origins = origins;
    if (rule.fault && !llvm::is_contained(remarks_.notes, rule.fault)) {
      remarks_.notes.emplace_back(rule.fault);
    }
    if (!rule.remark) return;
    const std::string nodes = join(llvm::map_range(origins, quote));
    remarks_.rewrites.push_back(str(rule.remark, nodes.empty() ? "" : ", from ", nodes));
  }

  // Gives the origins of the erased ops, earliest first.
  Origins eraseWithDeadOperands(Op& root) {
    std::vector<Origins> erased;
    llvm::SmallSetVector<Op*, 8> dead;
    dead.insert(&root);
    while (!dead.empty()) {
      Op* op = dead.pop_back_val();
      const Values operands(op->operands());
      erased.push_back(std::move(op->origins));
      graph_.erase(op);
      for (Value* operand : operands) {
        if (operand->isLargeAndUnused()) operand->discardData();
        Op* producer = operand->producer();
        if (producer && producer->isUnused()) dead.insert(producer);
      }
    }
    Origins origins = std::move(erased.back());
    for (const Origins& more : llvm::reverse(ArrayRef(erased).drop_back())) {
      if (origins.size() < kMaxOrigins) mergeOrigins(origins, more);
    }
    return origins;
  }

  Graph& graph_;
  ArrayRef<Rules> ruleSets_;
  Packing packing_;
  Remarks& remarks_;
  llvm::DenseMap<const OpDef*, std::vector<const Rule*>> rules_;
  llvm::SmallSetVector<Op*, 8> built_;
  Op* next_ = nullptr;
};

}  // namespace

void rewrite(Graph& graph, ArrayRef<Rules> ruleSets, Packing packing, Remarks& remarks) {
  graph.eraseDeadCode();
  Rewriter rewriter(graph, ruleSets, packing, remarks);
  for (int sweeps = 0; sweeps < kMaxSweeps; ++sweeps) {
    if (!rewriter.sweep()) return;
  }
}

Value* unlessOpen(llvm::function_ref<Value*()> rewrite) {
  try {
    return rewrite();
  } catch (const OpenSizeError&) {
    return nullptr;
  }
}

void forEachGraph(Graph& graph, llvm::function_ref<void(Graph&)> visit) {
  for (const Op& op : graph.ops()) {
    if (op.is(ops::Fused)) continue;
    for (const auto& region : op.regions()) forEachGraph(*region, visit);
  }
  visit(graph);
}

std::vector<Op*> snapshot(const Graph& graph) {
  std::vector<Op*> list;
  for (Op& op : graph.ops()) list.push_back(&op);
  return list;
}

Builder builderAfter(Value* value) {
  Graph& graph = value->graph();
  Op* producer = value->producer();
  Builder b(producer ? *graph.next(producer) : graph.ops().front());
  b.origins = producer ? producer->origins : Origins{};
  b.folds = false;
  return b;
}

Value* rebuild(Builder& b, const Op& op, ArrayRef<Value*> operands) {
  return b.create(op.def(), operands, op.attrs());
}

Value* rebuildOn(Builder& b, const Op& op, Value* first) {
  Values operands(op.operands());
  operands.front() = first;
  return rebuild(b, op, operands);
}

}  // namespace ingot
