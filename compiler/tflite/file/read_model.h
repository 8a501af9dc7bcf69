#pragma once

#include "compiler/frontend/import.h"
#include "compiler/frontend/source/model.h"

namespace ingot::tflite {

// The graph of the signature that the options choose. Its variables become state.
frontend::SourceModel readModel(StringRef path, const ImportOptions& options);

}  // namespace ingot::tflite
