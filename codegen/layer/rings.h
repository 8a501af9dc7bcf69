// How layers meet the rings of a model's state.
#pragma once

#include "codegen/layer/layer.h"
#include "compiler/ops/ring.h"

namespace ingot {

// The read_ring whose rows the layer's kernel finds in the ring itself; mostly null.
inline const Op* ringReadBy(const Layer& layer) {
  const Op* read = layer.anchor && layer.input() ? layer.input()->producer(ops::ReadRing) : nullptr;
  return read && read->get(attr::inPlace) ? read : nullptr;
}

}  // namespace ingot
