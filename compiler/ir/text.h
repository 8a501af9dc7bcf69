// The text form of a graph.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

constexpr int kIrVersion = 1;

enum class Constants : uint8_t { ElideLarge, Whole };

void printGraph(llvm::raw_ostream& out, const Graph& graph,
                Constants constants = Constants::ElideLarge);

// Errors give `fileName`, line and column.
std::unique_ptr<Graph> parseGraph(StringRef text, StringRef fileName);

}  // namespace ingot
