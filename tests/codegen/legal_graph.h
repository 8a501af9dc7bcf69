// Takes IR text as far through the back end as a test needs.
#pragma once

#include <gtest/gtest.h>

#include "codegen/legalize/legalize.h"
#include "codegen/plan/plan.h"
#include "compiler/ir/text.h"

namespace ingot {

struct LegalGraph {
  LegalGraph(StringRef text, StringRef target, ArrayRef<StatePair> states = {})
      : graph(parseGraph(text, "test")) {
    options.target = findTarget(target);
    Remarks remarks;
    PassContext context{options.target, remarks};
    state = layOutState(*graph, states, options.target.alignment);
    context.states = states;
    for (const Pass& pass : legalizingPasses()) runPass(*graph, pass, context);
    layers = listLayers(*graph, false);
  }

  Selection select() const { return selectKernels(layers, options); }
  Plan plan(const PlanOptions& goal = {}) {
    options.plan = goal;
    options.plan.state = state;
    return makeModelPlan(*graph, select(), options);
  }

  std::unique_ptr<Graph> graph;
  CodegenOptions options;
  State state;
  LayerList layers;
};

// Each of its tensors has kChainBytes.
constexpr StringRef kChain = R"(
graph(%x : f32[1, 40, 8, 4]) {
  %a = conv(%x, @w) {pads = [1, 1, 1, 1], channels_last = 1} from "a"
  %b = conv(%a, @w) {pads = [1, 1, 1, 1], channels_last = 1} from "b"
  %c = conv(%b, @w) {pads = [1, 1, 1, 1], channels_last = 1} from "c"
  return %c
}
@w : f32[4, 4, 3, 3] = splat 0.5)";
constexpr int64_t kChainBytes = 40 * 8 * 4 * 4;

// Expects the action to throw an Error whose message has these words.
inline void expectRefusal(llvm::function_ref<void()> action, StringRef words) {
  try {
    action();
    ADD_FAILURE() << "nothing was refused: " << words.str();
  } catch (const std::exception& error) {
    EXPECT_TRUE(StringRef(error.what()).contains(words)) << error.what();
  }
}

}  // namespace ingot
