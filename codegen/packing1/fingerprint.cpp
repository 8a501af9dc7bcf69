#include "codegen/packing1/fingerprint.h"

#include <llvm/Support/xxhash.h>

namespace ingot::packing1 {
namespace {

// The sizes that the release counted, in its order.
Ints countedSizesOf(const WeightLayout& layout) {
  if (layout.block == 0) return {};
  Ints sizes = layout.details;
  sizes.insert(layout.form == "winograd-panels" ? sizes.end() : sizes.begin(), layout.block);
  return sizes;
}

std::string describeUses(const Unit& unit, const LayerRecord& layer) {
  std::string text;
  for (const LayerRecord::Use& use : layer.uses) {
    if (!use.array) {
      text += str(" ", use.role);
      continue;
    }
    if (use.role == "weights") {
      for (const int64_t size : countedSizesOf(layer.choice.layout.value())) text += str(" ", size);
    }
    const StoredArray& array = unit.weights.arrays()[*use.array];
    text += str(" ", array.bytes, " at blob + ", array.offset);
  }
  return text.empty() ? "" : str(" ", layer.kind, text);
}

}  // namespace

uint64_t fingerprintOf(const Unit& unit, const Graph& graph, StringRef more) {
  const LayerList list = listLayers(graph, false, [&](const Op& op) {
    return describeUses(unit, unit.records[unit.layers.numbers.at(&op)]);
  });
  return llvm::xxh3_64bits(str(describeInterface(unit.options), list.text, more));
}

}  // namespace ingot::packing1
