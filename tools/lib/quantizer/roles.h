// What each node is to the quantizer.
#pragma once

#include "tools/lib/quantizer/network.h"

namespace ingot::quantizer {

enum class Role : uint8_t {
  Float,       // It has no integer form.
  Rearranges,  // Its result has the elements of its first input,
  Selects,     // or some of them.
  Joins,
  Function,  // Of each element alone, with numbers as its other inputs. It becomes a table.
  Computes,
  Repeats,  // The Scan of a cell.
};

Role roleOf(const Network& network, const Wiring& wiring, const SourceNode& node);
// Whether it would be a Function, were its variable inputs one tensor.
bool isElementwise(const Network& network, const Wiring& wiring, const SourceNode& node);
// The inputs that are not its settings or its weights.
Names operandsOf(const Network& network, const Wiring& wiring, const SourceNode& node);

}  // namespace ingot::quantizer
