// The options of a stream.
#pragma once

#include "codegen/options.h"
#include "tools/cli/options/model_source.h"

namespace ingot {

void declareStream(Options& options, StreamRequest& stream);

// Where the model leaves the streamed axis unbound, gives it a length at which it can be streamed.
void bindStreamedAxis(ModelSource& source, const CodegenOptions& options);

}  // namespace ingot
