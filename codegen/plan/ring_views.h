// Where the rows of a ring lie. Each of these adds a buffer to the plan.
#pragma once

#include "codegen/plan/plan.h"

namespace ingot {

// Of a write_ring: all of the ring, and this call's slot.
View viewOfRing(Plan& plan, const Op& write);
View viewOfNewRows(Plan& plan, const Op& write);
// Nothing if they may run over the ring's end, and their reader cannot follow.
std::optional<View> viewOfRowsRead(Plan& plan, const Op& read);

}  // namespace ingot
