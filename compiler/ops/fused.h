#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// One kernel's work; the operands are its region's inputs. The region has one output. Its first op
// may be an anchor that canAnchor accepts; all others are elementwise ops or bias_adds whose
// results have the output's shape: the epilogue. A constant in the region is one of its own.
// Before the anchor may stand a prologue that canLead accepts, and that only the anchor reads.
extern const OpDef Fused;
}  // namespace ops

// Whether the op's kernel can apply an epilogue to its result before storing it.
bool canAnchor(const Op& op);
// Whether `op` can compute the anchor's first operand inside the anchor's kernel.
bool canLead(const Op& op, const Op& anchor);
// Whether `op` can be in the epilogue of `anchor`, or with null in a chain of elementwise ops.
bool canFollow(const Op* anchor, const Op& op);

// A Fused op, placed before the last of `members`, that computes the same. It copies them in their
// order, and opens any that is Fused itself. They stay in the graph.
Value* outline(ArrayRef<Op*> members);

}  // namespace ingot
