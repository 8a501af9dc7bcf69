// Applies local rules to a graph until none fits.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/packing.h"

namespace ingot {

// An op stops collecting origins here, which keeps the collapse of a long chain linear.
constexpr size_t kMaxOrigins = 256;

struct Rule {
  const OpDef* root;  // The kind of op that it replaces; null to be tried on every op.
  // The value to replace the op's result with, or null. What it builds in vain is erased.
  Value* (*apply)(Op& op, Builder& b);
  const char* remark = nullptr;  // What -v says of it. Routine clean-ups say nothing.
  Packings packings = {};
  const char* fault = nullptr;  // Of a rule that only an old packing keeps. It becomes a note.
  bool takesOrigins = true;  // Of the ops that it makes dead. Those of many layers would mislead.
};

using Rules = ArrayRef<Rule>;

// Visits ops in order, so a rule finds its operands already rewritten, and should look only at
// them. New ops take the origins of those that they make dead.
void rewrite(Graph& graph, ArrayRef<Rules> ruleSets, Packing packing, Remarks& remarks);

// Visits the regions of control flow, innermost first, and then the graph itself.
void forEachGraph(Graph& graph, llvm::function_ref<void(Graph&)> visit);

// The graph's ops, in a list that stays as it is while they change.
std::vector<Op*> snapshot(const Graph& graph);

// Inserts right after the value, so that what is made of it does not keep it alive for long.
Builder builderAfter(Value* value);

// Builds an op like `op` on other operands.
Value* rebuild(Builder& b, const Op& op, ArrayRef<Value*> operands);
Value* rebuildOn(Builder& b, const Op& op, Value* first);

// Null where the rewrite needs a number and meets an open size.
Value* unlessOpen(llvm::function_ref<Value*()> rewrite);

}  // namespace ingot
