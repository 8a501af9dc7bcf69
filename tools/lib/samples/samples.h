// Tensors to feed a model with, or to hold its outputs against.
#pragma once

#include "compiler/formats/formats.h"
#include "compiler/ir/size_values.h"

namespace ingot {

// Whether the text names a .npy or .pb file.
bool isSampleFile(StringRef text);
// A .npy file gives no name.
NamedTensor readSample(StringRef path);

// Any numbers become floats. An integer type takes only those that it holds exactly.
Tensor convertedTo(DType dtype, const Tensor& sample);
// The samples in the graph's order and element types. They are matched by name where the graph has
// that name, and otherwise by position. One Error lists all that do not fit. `seed` is for a
// model that draws random numbers.
Tensors fitInputs(const Graph& graph, ArrayRef<NamedTensor> samples, uint64_t seed = 0);
Tensors fitOutputs(const Graph& graph, ArrayRef<NamedTensor> samples);

// The same on every machine. Floats lie in [-1, 1) and 8-bit integers cover their range; wider
// integers, which are usually indices or masks, are 0 or 1. A model that draws random numbers gets
// the seed itself.
Tensors seededInputs(const Graph& graph, uint64_t seed, const SizeValues& sizes = {});

std::string outputName(const Graph& graph, size_t index);
std::string elementText(const Tensor& tensor, int64_t index);

// The outputs as the model means them: cut to their counts, and without those.
Tensors validParts(const Graph& graph, Tensors outputs);

}  // namespace ingot
