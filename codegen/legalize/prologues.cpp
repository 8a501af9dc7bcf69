#include "codegen/legalize/prologues.h"

#include "codegen/kernel.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

Op* fuseBoth(const Op& lookup, Op& reader) {
  auto region = std::make_unique<Graph>();
  Builder inside(*region);
  inside.folds = false;
  Values outer;
  const auto bringIn = [&](Value* value) {
    if (value->constant()) return region->addConstant(*value->constant(), value->name());
    outer.push_back(value);
    return region->addInput(value->type());
  };
  Value* bytes = bringIn(lookup.operand(0));
  Value* values = inside.create(lookup.def(), {bytes, bringIn(lookup.operand(1))}, lookup.attrs());
  Values inner;
  for (Value* x : reader.operands()) inner.push_back(x == lookup.result() ? values : bringIn(x));
  inside.origins = reader.origins;
  region->setOutputs(reader.is(ops::Fused) ? inlineGraph(reader.region(), inner, *region).front()
                                           : inside.create(reader.def(), inner, reader.attrs()));
  Regions regions;
  regions.push_back(std::move(region));
  Op* fused = reader.graph().insert(&reader, ops::Fused, outer, {}, std::move(regions));
  fused->origins = reader.origins;
  mergeOrigins(fused->origins, lookup.origins);
  return fused;
}

// Whether the lookup is read as an anchor's input, and as nothing else.
bool onlyFeedsAnchor(const Op& lookup, const Op& reader) {
  const Layer layer(reader);
  return layer.is(ops::Conv) && canAnchor(*layer.anchor) && layer.input() == lookup.result() &&
         layer.anchor->operand(0)->soleUser() && hasTablesByPixel(lookup);
}

}  // namespace

void fusePrologues(Graph& graph, const CodegenOptions& options) {
  for (const Op& op : graph.ops()) {
    Op* reader = op.is(ops::ChannelLookup) ? op.result()->soleUser() : nullptr;
    if (!reader || reader == &graph.returnOp() || !onlyFeedsAnchor(op, *reader)) continue;
    Op* fused = fuseBoth(op, *reader);
    if (!kernelsFor(Layer(*fused), options).empty()) {
      reader->result()->replaceAllUsesWith(fused->result());
    }
  }
  graph.eraseDeadCode();
}

}  // namespace ingot
