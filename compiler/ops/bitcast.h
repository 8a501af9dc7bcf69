#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// {to}: the same bytes as elements of another type of their size.
extern const OpDef Bitcast;
}  // namespace ops

Value* bitcast(Builder& b, Value* x, DType to);

}  // namespace ingot
