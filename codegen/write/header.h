#pragma once

#include "codegen/write/body.h"
#include "codegen/write/selftest.h"

namespace ingot {

// The text of NAME.h, valid as C99 and as C++.
std::string writeHeader(const Unit& unit, const Plan& plan, const Body& body,
                        const std::optional<SelfTest>& selfTest);

std::vector<PortSummary> summarizePorts(const Unit& unit, const Graph& graph);

}  // namespace ingot
