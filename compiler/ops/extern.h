#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// {name, types, ranks, sizes, absent?, attributes?}: an operator that the user implements. `types`
// and `attributes` are words with blanks between, and `sizes` joins the results' shapes. The last
// operands are the attributes' constant values. `absent` lists the inputs that were left out.
extern const OpDef Extern;
// (values...): its region holds layers that an accelerator runs as one graph.
extern const OpDef Offload;
}  // namespace ops

struct ExternCall {
  std::string name;
  Values inputs;  // Null where one is left out.
  std::vector<std::pair<std::string, Value*>> attributes;

  static ExternCall of(const Op& op);
  Values create(Builder& b, ArrayRef<Type> results) const;
};

}  // namespace ingot
