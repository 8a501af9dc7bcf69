// What a model that calls the user's C functions adds to its header and its source.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// Declares the descriptor with these fields. Gives the condition that runs the call and tells
// whether it succeeded.
std::string addHandOff(Unit& unit, DescribedHandOff call, ArrayRef<std::string> fields,
                       StringRef arguments);

// Conditions, of which the second runs the graph.
struct GraphCall {
  std::string isSetUp, succeeds;
};
GraphCall addGraph(Unit& unit, StringRef function, size_t layer, StringRef description);

// Of all the layers but copies.
std::vector<Placement> placementsOf(const Plan& plan, const Accelerator& accelerator);

// These are empty unless Unit::handsOff.
std::string handOffMembers(const Unit& unit);
std::string declareHandOffs(const Unit& unit);
std::string declareSetUpAndTearDown(const Unit& unit);
std::string defineSetUpAndTearDown(const Unit& unit);

}  // namespace ingot
