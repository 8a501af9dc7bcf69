// What a TensorFlow Lite file says of a tensor, and the data of a constant.
#pragma once

#include "compiler/frontend/source/model.h"
#include "compiler/tflite/file/flat_file.h"

namespace ingot::tflite {

// Constants of 4 and 2 bits count as i8.
frontend::StatedTensor statementOf(const schema::Tensor& tensor, bool isConstant);

// Whether it has data, or needs none.
bool isConstant(const FlatFile& file, const schema::Tensor& tensor);
// Dense, and with a byte for each element at least.
Tensor dataOf(const FlatFile& file, const schema::Tensor& tensor,
              const frontend::StatedTensor& stated);

}  // namespace ingot::tflite
