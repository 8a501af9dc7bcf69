// A rule gives the values that replace the op's results, or none if it does not apply. The ops that
// it builds are legalized in their turn.
#pragma once

#include "compiler/ir/builder.h"
#include "passes/pipeline.h"

namespace ingot {

using LoweringRule = Values(Builder& b, Op& op, const PassContext& context);

LoweringRule lowerEmpty;
LoweringRule lowerEmptyRoom;
LoweringRule lowerFused;
LoweringRule lowerChannelsFirst;
LoweringRule lowerQuantizedPlanes;
LoweringRule lowerNarrowPadding;
LoweringRule lowerDepthMultiplier;
LoweringRule lowerGroupNorm;
LoweringRule lowerScatteredAxes;
LoweringRule lowerMean;
LoweringRule lowerQuantizedOps;
LoweringRule lowerEmptyInput;
LoweringRule decomposeWindow;
LoweringRule decomposeProduct;
LoweringRule lowerDoubles;
LoweringRule lowerPad;
LoweringRule lowerRegularGather;
LoweringRule lowerBlockShuffle;

// For ops with open sizes.
LoweringRule lowerOpenEmpty;
LoweringRule lowerOpenFused;
LoweringRule lowerOpenGroupNorm;
LoweringRule lowerOpenSweep;
LoweringRule lowerOpenReduce;
LoweringRule lowerOpenAverage;
LoweringRule lowerOpenFrames;

// Whether it is a reduction, a softmax or a norm along an axis whose size is open.
bool combinesOpenAxis(const Op& op);

// Whether the rule has replaced the op, which is then erased.
bool applyRule(LoweringRule* rule, Op& op, const PassContext& context);

// For each op that `picks`, the first rule that applies wins. Whether any did.
bool applyRules(Graph& graph, ArrayRef<LoweringRule*> rules, const PassContext& context,
                llvm::function_ref<bool(const Op&)> picks);

}  // namespace ingot
