#pragma once

#include "compiler/frontend/source/model.h"

namespace ingot::tflite {

// The converter writes an item into a list by joining the rows before it, the item and the rows
// after it, whose sizes change with each iteration. Such a CONCATENATION gets the attribute
// `replaces_rows`, and the inputs (list, item, first begin, first size, second begin, second size).
void joinListUpdates(frontend::SourceGraph& body);

}  // namespace ingot::tflite
