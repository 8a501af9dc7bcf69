// NumPy's .npz files: archives of named arrays, compressed or not.
#pragma once

#include "compiler/formats/formats.h"

namespace ingot {

inline bool isNpz(StringRef contents) { return contents.starts_with("PK"); }
std::vector<NamedTensor> readNpz(StringRef path);

}  // namespace ingot
