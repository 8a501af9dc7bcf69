#pragma once

#include "compiler/frontend/walk/node.h"
#include "compiler/frontend/walk/scope.h"

namespace ingot::frontend {

// What a node's subgraphs use of the graph around them. A region is closed, so it gets those values
// as inputs.
class Captures {
 public:
  Captures(Node& n, ArrayRef<const SourceGraph*> subgraphs);

  // The values to pass in. Constants are not among them.
  const Values& values() const { return values_; }
  // Imports a subgraph into `region`, where `inside` stands for values().
  Items import(const SourceGraph& subgraph, Graph& region, ArrayRef<Value*> inside,
               const Items& arguments) const;

 private:
  Scope& outer_;
  Values values_;
};

}  // namespace ingot::frontend
