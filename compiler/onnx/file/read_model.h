#pragma once

#include "compiler/frontend/source/model.h"

namespace ingot::frontend {

// With `followLinks`, external data may be a link to a file outside the model's folder.
SourceModel readModel(StringRef path, bool followLinks);

}  // namespace ingot::frontend
