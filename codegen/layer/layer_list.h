// Numbers the layers of a legal graph, and describes each by what its code depends on.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/ir/graph.h"

namespace ingot {

struct LayerList {
  struct Entry {
    const Op* op;
    // A hash of its ops, types, attributes and operands, and of those constants whose values the
    // code holds. Names and weights do not count.
    uint64_t signature;
    SmallVector<const Value*> constants;  // One for each operand that is constant.
  };
  // Where a constant is first used: the layer, and its position among that layer's constants.
  struct FirstUse {
    size_t layer, position;
  };

  // A branch or a loop follows the layers inside it. Each graph's return op ends its layers.
  std::vector<Entry> layers;
  llvm::DenseMap<const Op*, size_t> numbers;
  llvm::DenseMap<const Value*, FirstUse> constants;
  std::string text;  // That the signatures are hashes of.
};

// With `storesScales`, no scale or zero point counts. For packing 1's fingerprint, `remarkOn` adds
// to the text after each op.
LayerList listLayers(const Graph& graph, bool storesScales,
                     llvm::function_ref<std::string(const Op&)> remarkOn = {});

// For messages: as Op::describe, or "the outputs".
std::string describeLayer(const Op& op);

}  // namespace ingot
