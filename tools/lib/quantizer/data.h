// The samples that a model is calibrated or tested on.
#pragma once

#include "codegen/layer/state.h"
#include "compiler/frontend/import.h"
#include "compiler/frontend/source/model.h"

namespace ingot::quantizer {

// What one call takes beside the state.
using Sample = std::vector<NamedTensor>;
// The calls after a reset. Without state there is one.
using Sequence = std::vector<Sample>;

struct Data {
  std::vector<Sequence> sequences;
  std::vector<int64_t> labels;  // None, or a class for each sequence.

  int64_t calls() const;
  const Sample& first() const { return sequences.front().front(); }
  // Evenly spread, with about so many calls between them.
  Data few(int64_t most) const;
};

// `path` is a .npy file, a .npz file or a folder of those. `labels` may be empty.
Data readData(StringRef path, StringRef labels, const frontend::SourceGraph& model,
              ArrayRef<StatePair> states);

// Refuses samples from which no range can be told, and warns of those that give poor ones.
void checkVariety(const Data& data, Remarks& remarks);

}  // namespace ingot::quantizer
