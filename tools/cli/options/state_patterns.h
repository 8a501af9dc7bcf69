// Pairs such as present.*=past.*, where each * of the input stands for what it matched in the
// output.
#pragma once

#include "codegen/layer/state.h"
#include "tools/cli/options/model_source.h"

namespace ingot {

void declareState(Options& options, const char* help, std::vector<StatePair>& pairs);

// A pattern gives a pair for each output that it matches, in the model's order. A pair whose input
// is the very name of one of the model's is no pattern.
std::vector<StatePair> expandPatterns(ArrayRef<StatePair> pairs, const ModelSource& source);

}  // namespace ingot
