#pragma once

#include "compiler/tflite/file/flat_file.h"

namespace ingot::tflite {

// The dense tensor that these stored elements stand for. The others are zero.
Tensor densified(const schema::SparsityParameters& sparsity, const Type& type, StringRef stored);

}  // namespace ingot::tflite
