#include "compiler/frontend/walk/captures.h"

namespace ingot::frontend {
namespace {

void forEachValue(Item& item, llvm::function_ref<void(Value*&)> visit) {
  if (item.value) visit(item.value);
  if (item.count) visit(item.count);
  for (Value*& element : item.elements) visit(element);
}

}  // namespace

Captures::Captures(Node& n, ArrayRef<const SourceGraph*> subgraphs) : outer_(n.scope()) {
  for (const SourceGraph* subgraph : subgraphs) {
    for (const std::string& name : subgraph->captures) {
      Item item = outer_.lookup(name);
      forEachValue(item, [&](Value* value) {
        if (!value->constant() && !llvm::is_contained(values_, value)) values_.push_back(value);
      });
    }
  }
}

Items Captures::import(const SourceGraph& subgraph, Graph& region, ArrayRef<Value*> inside,
                       const Items& arguments) const {
  for (const auto [inner, outer] : llvm::zip(inside, values_)) {
    if (inner != outer) outer_.session().captured[inner] = outer;
  }
  Scope scope(outer_, subgraph, region);
  for (const std::string& name : subgraph.captures) {
    Item item = outer_.lookup(name);
    forEachValue(item, [&](Value*& value) {
      value = value->constant() ? region.addConstant(*value->constant(), value->name())
                                : inside[llvm::find(values_, value) - values_.begin()];
    });
    scope.define(name, item);
  }
  scope.defineInputs(arguments);
  return scope.run();
}

}  // namespace ingot::frontend
