#pragma once

#include "compiler/ir/op_def.h"

namespace ingot {

// Null if there is no such op.
const OpDef* findOp(StringRef name);
ArrayRef<const OpDef*> allOps();

}  // namespace ingot
